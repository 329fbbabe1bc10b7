// An exact top-ten search by dot product, for NVIDIA GPUs from sm_80 on.
//
// Reading the vectors is what takes the time, so `scan` reads them once for a whole batch of
// queries, and keeps only the best score in each tile of 32 vectors. A query's ten best vectors
// must lie in its ten best tiles, so `rank` looks at just those again.
//
// WIDTH and TOP come from the compiler's options.

constexpr int kWarp = 32;
constexpr int kTile = 32;
constexpr int kPacks = WIDTH / 8;
constexpr float kNoScore = -3e38f;
static_assert(kPacks % kWarp == 0);

// Eight elements, which a thread loads at once.
union Pack {
  uint4 words;
  float16 elements[8];
};

__device__ const uint4* packsOf(const float16* matrix, int row) {
  return reinterpret_cast<const uint4*>(matrix) + size_t(row) * kPacks;
}

// Vectors are read once, so they stay out of the cache that holds the queries. Fetching the next
// 256 bytes early is what brings the scan up to the speed of the memory.
__device__ uint4 stream(const uint4* pack) {
  uint4 words;
  asm("ld.global.nc.L1::no_allocate.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];"
      : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
      : "l"(pack));
  return words;
}

// The tensor cores' step: 16 vectors by 8 queries, over 16 elements. Each four lanes hold a row.
__device__ void multiplyAdd(float4& sums, uint2 upper, uint2 lower, uint2 query) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(query.x), "r"(query.y));
}

// A dot product is the same in any order, so a lane's pack can serve two steps just as it lies.
__device__ void multiplyAdd(float4& sums, uint4 upper, uint4 lower, uint4 query) {
  multiplyAdd(sums, uint2{upper.x, upper.y}, uint2{lower.x, lower.y}, uint2{query.x, query.y});
  multiplyAdd(sums, uint2{upper.z, upper.w}, uint2{lower.z, lower.w}, uint2{query.z, query.w});
}

__device__ float maxOverRows(float score) {
  for (int gap = 4; gap < kWarp; gap *= 2) score = fmaxf(score, __shfl_xor_sync(~0u, score, gap));
  return score;
}

// One warp for each tile and batch. `batches` holds the queries in the order in which they are
// read: [batch][WIDTH / 32][Batch][32]. `tileScores` has a row for each query.
template <int Batch>
__global__ void __launch_bounds__(4 * kWarp, Batch == 64 ? 3 : 2)
    scan(float* tileScores, const float16* vectors, int vectorCount, const float16* batches,
         int queryCount) {
  const int tiles = (vectorCount + kTile - 1) / kTile;
  const int tile = blockIdx.x * blockDim.y + threadIdx.y;
  const int firstQuery = blockIdx.y * Batch;
  const uint4* queries = packsOf(batches, firstQuery) + threadIdx.x;
  const int row = threadIdx.x / 4, quarter = threadIdx.x % 4;
  if (tile >= tiles) return;

  float4 sums[Batch / 8][2] = {};
  // A narrow batch leaves registers over, in which more loads can be under way.
  constexpr int kUnroll = Batch > 8 ? 4 : 12;
#pragma unroll kUnroll
  for (int start = 0; start < kPacks; start += 4) {
    // Rows past the end repeat the last one, which changes no maximum.
    uint4 packs[4];
    for (int i = 0; i < 4; i++) {
      const int vector = min(tile * kTile + 8 * i + row, vectorCount - 1);
      packs[i] = stream(packsOf(vectors, vector) + start + quarter);
    }
    for (int group = 0; group < Batch / 8; group++) {
      const uint4 query = queries[start * Batch + group * kWarp];
      multiplyAdd(sums[group][0], packs[0], packs[1], query);
      multiplyAdd(sums[group][1], packs[2], packs[3], query);
    }
  }

  for (int group = 0; group < Batch / 8; group++) {
    // A lane has the sums of four vectors with two queries.
    const auto [a, b] = sums[group];
    const float even = maxOverRows(fmaxf(fmaxf(a.x, a.z), fmaxf(b.x, b.z)));
    const float odd = maxOverRows(fmaxf(fmaxf(a.y, a.w), fmaxf(b.y, b.w)));
    const int query = firstQuery + 8 * group + 2 * quarter + row;
    if (row < 2 && query < queryCount) tileScores[size_t(query) * tiles + tile] = row ? odd : even;
  }
}

struct Hit {
  float score = kNoScore;
  int index = 0;
};

__device__ Hit bestInWarp(Hit hit) {
  for (int gap = 1; gap < kWarp; gap *= 2) {
    const Hit other{__shfl_xor_sync(~0u, hit.score, gap), __shfl_xor_sync(~0u, hit.index, gap)};
    const bool ties = other.score == hit.score;
    if (ties ? other.index < hit.index : other.score > hit.score) hit = other;
  }
  return hit;
}

// The whole block finds the highest score, and strikes it out.
__device__ Hit takeBest(float* scores, int count) {
  __shared__ float warpScores[kWarp];
  __shared__ int warpIndices[kWarp];
  Hit best;
#pragma unroll 8
  for (int i = threadIdx.y * kWarp + threadIdx.x; i < count; i += kWarp * kWarp) {
    if (scores[i] > best.score) best = {scores[i], i};
  }
  best = bestInWarp(best);
  warpScores[threadIdx.y] = best.score;
  warpIndices[threadIdx.y] = best.index;
  __syncthreads();
  best = bestInWarp({warpScores[threadIdx.x], warpIndices[threadIdx.x]});
  if (threadIdx.x + threadIdx.y == 0) scores[best.index] = kNoScore;
  __syncthreads();
  return best;
}

// Computed by a warp.
__device__ float dot(const uint4* vector, const uint4* query) {
  float sum = 0;
  for (int start = 0; start < kPacks; start += kWarp) {
    const Pack a{vector[start + threadIdx.x]}, b{query[start + threadIdx.x]};
    for (int j = 0; j < 8; j++) sum += a.elements[j] * b.elements[j];
  }
  for (int gap = 1; gap < kWarp; gap *= 2) sum += __shfl_xor_sync(~0u, sum, gap);
  return sum;
}

// One block of 32 warps for each query. An id is -1 where there are too few vectors.
__global__ void __launch_bounds__(1024)
    rank(int* ids, float* scores, float* tileScores, const float16* vectors, int vectorCount,
         const float16* queries) {
  __shared__ int candidates[TOP * kTile];
  __shared__ float candidateScores[TOP * kTile];
  const int query = blockIdx.x;
  const int tiles = (vectorCount + kTile - 1) / kTile;

  // Each warp takes one vector of each of the best tiles.
  for (int place = 0; place < TOP; place++) {
    const Hit tile = takeBest(tileScores + size_t(query) * tiles, tiles);
    candidates[place * kTile + threadIdx.y] =
        tile.score > kNoScore ? tile.index * kTile + threadIdx.y : vectorCount;
  }
#pragma unroll
  for (int place = 0; place < TOP; place++) {
    const int slot = place * kTile + threadIdx.y;
    const int vector = candidates[slot];
    const float score =
        dot(packsOf(vectors, min(vector, vectorCount - 1)), packsOf(queries, query));
    candidateScores[slot] = vector < vectorCount ? score : kNoScore;
  }
  __syncthreads();

  for (int place = 0; place < TOP; place++) {
    const Hit best = takeBest(candidateScores, TOP * kTile);
    if (threadIdx.x + threadIdx.y > 0) continue;
    ids[query * TOP + place] = best.score > kNoScore ? candidates[best.index] : -1;
    scores[query * TOP + place] = best.score;
  }
}
