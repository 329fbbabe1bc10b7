import { compileKernel, empty } from 'tensorferry';
import { WIDTH } from './vector-index.mjs';

// Each element is a hash of its place, scaled so that a vector's length is close to 1.
const SOURCE = `
__global__ void randomize(float16* values, size_t count, uint64_t seed) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  uint64_t bits = (seed << 48) + i;
  for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
  if (i < count) values[i] = int32_t(bits >> 32) * 0x1p-31f * sqrtf(3.0f / ${WIDTH});
}`;

export function randomVectors(count, { seed, device }) {
  const vectors = empty([count, WIDTH], { device, dtype: 'float16' });
  const { numel } = vectors;
  const randomize = compileKernel(SOURCE, { device });
  randomize.launch({ grid: Math.ceil(numel / 256), block: 256 }, vectors, numel, seed);
  return vectors;
}
