// Vectors on a GPU, which can be searched and added to at the same time. There is no lock and no
// waiting between steps, because calls on a tensor take effect in the order in which they are made.
import { readFile } from 'node:fs/promises';
import { compileKernelAsync, empty, fromBuffer, load, scope } from 'tensorferry';

export const WIDTH = 768;
export const TOP = 10;
/** How many queries share one scan. A wider one takes longer, but less for each query. */
export const BATCH_SIZES = [8, 64, 128];

const TILE = 32;
const TILES_PER_BLOCK = 4;

export class VectorIndex {
  #vectors;
  #scans;
  #rank;

  /** The file's first tensor has a row for each vector. */
  static async load(path, device) {
    const source = await readFile(new URL('search.cu', import.meta.url), 'utf8');
    const options = [`-DWIDTH=${WIDTH}`, `-DTOP=${TOP}`];
    const compile = (name) => compileKernelAsync(source, { name, device, options });
    const names = ['rank', ...BATCH_SIZES.map((batch) => `scan<${batch}>`)];
    const [rank, ...scans] = await Promise.all(names.map(compile));
    const file = await load(path, { device, dtype: 'float16' });
    try {
      const [vectors] = file.tensors.values();
      if (vectors?.shape.length === 2 && vectors.shape[1] === WIDTH && vectors.numel > 0) {
        return new VectorIndex(vectors.contiguous(), scans, rank);
      }
      throw new Error(`${path} must hold rows of ${WIDTH} numbers, not ${vectors}`);
    } finally {
      file.dispose();
    }
  }

  constructor(vectors, scans, rank) {
    this.#vectors = vectors;
    this.#scans = scans;
    this.#rank = rank;
  }

  get size() {
    return this.#vectors.shape[0];
  }

  /** Takes a Float32Array of whole vectors, and resolves to the id of the first. */
  async add(values) {
    const [first, count] = [this.size, values.length / WIDTH];
    const rows = fromBuffer(values, { shape: [count, WIDTH] });
    await Promise.all([
      this.#vectors.resizeAsync([first + count, WIDTH]),
      this.#vectors.narrow(0, first, count).copyFromAsync(rows),
    ]);
    return first;
  }

  /**
   * Takes a Float32Array of whole queries. Returns typed arrays with ten `ids` and ten `scores` for
   * each, best first.
   */
  search(values) {
    return scope(() => unpack(this.#queueSearch(values).toBytes()));
  }

  /** `search` for a server: the event loop is free while the GPU works. */
  searchAsync(values) {
    return scope(async () => unpack(await this.#queueSearch(values).toBytesAsync()));
  }

  dispose() {
    this.#vectors.dispose();
  }

  /** Ids and scores share the tensor that it returns, so that one read fetches both. */
  #queueSearch(values) {
    const [vectors, { device }, size] = [this.#vectors, this.#vectors, this.size];
    const count = values.length / WIDTH;
    const batch = BATCH_SIZES.find((most) => most >= count) ?? BATCH_SIZES.at(-1);
    const [batchCount, tiles] = [Math.ceil(count / batch), Math.ceil(size / TILE)];

    const queries = empty([batchCount * batch, WIDTH], { device, dtype: 'float16' });
    queries.narrow(0, 0, count).copyFrom(fromBuffer(values, { shape: [count, WIDTH] }));
    const batches = queries.view([batchCount, batch, -1, 32]).transpose(1, 2).contiguous();

    const scan = this.#scans[BATCH_SIZES.indexOf(batch)];
    const tileScores = empty([count, tiles], { device });
    const grid = [Math.ceil(tiles / TILES_PER_BLOCK), batchCount];
    scan.launch({ grid, block: [32, TILES_PER_BLOCK] }, tileScores, vectors, size, batches, count);

    const hits = empty([2, count, TOP], { device, dtype: 'int32' });
    const [ids, scores] = [hits.select(0, 0), hits.select(0, 1).bitcast('float32')];
    const sizes = { grid: count, block: [32, 32] };
    this.#rank.launch(sizes, ids, scores, tileScores, vectors, size, queries);
    return hits;
  }
}

const unpack = ({ buffer, byteLength }) => ({
  ids: new Int32Array(buffer, 0, byteLength / 8),
  scores: new Float32Array(buffer, byteLength / 2),
});
