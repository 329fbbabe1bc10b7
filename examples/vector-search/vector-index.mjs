// Vectors on a GPU, which can be searched and added to at the same time. There is no lock and no
// waiting between steps, because calls on a tensor take effect in the order in which they are made.
import { readFile } from 'node:fs/promises';
import { compileKernelAsync, empty, fromBuffer, load, scope } from 'tensorferry';

export const WIDTH = 768;
export const TOP = 10;
/** The queries that share one scan. */
export const BATCH = 80;

const TILE = 32;
const TILES_PER_BLOCK = 4;

export class VectorIndex {
  #vectors;
  #scan;
  #rank;

  /** The file's first tensor has a row for each vector. */
  static async load(path, device) {
    const source = await readFile(new URL('search.cu', import.meta.url), 'utf8');
    const options = [`-DWIDTH=${WIDTH}`, `-DTOP=${TOP}`, `-DBATCH=${BATCH}`];
    const [file, scan, rank] = await Promise.all([
      load(path, { device, dtype: 'float16' }),
      compileKernelAsync(source, { name: 'scan', device, options }),
      compileKernelAsync(source, { name: 'rank', device, options }),
    ]);
    try {
      const [vectors] = file.tensors.values();
      if (vectors?.shape.length === 2 && vectors.shape[1] === WIDTH && vectors.numel > 0) {
        return new VectorIndex(vectors.contiguous(), scan, rank);
      }
      throw new Error(`${path} must hold rows of ${WIDTH} numbers, not ${vectors}`);
    } finally {
      file.dispose();
    }
  }

  constructor(vectors, scan, rank) {
    this.#vectors = vectors;
    this.#scan = scan;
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
   * Takes a Float32Array of whole queries. Resolves to typed arrays with ten `ids` and ten `scores`
   * for each, best first. All but the last step only queue work.
   */
  search(values) {
    return scope(async () => {
      const [vectors, { device }, size] = [this.#vectors, this.#vectors, this.size];
      const count = values.length / WIDTH;
      const [batchCount, tiles] = [Math.ceil(count / BATCH), Math.ceil(size / TILE)];

      const queries = empty([batchCount * BATCH, WIDTH], { device, dtype: 'float16' });
      queries.narrow(0, 0, count).copyFrom(fromBuffer(values, { shape: [count, WIDTH] }));
      const batches = queries.view([batchCount, BATCH, -1, 32]).transpose(1, 2).contiguous();

      const tileScores = empty([count, tiles], { device });
      const grid = [Math.ceil(tiles / TILES_PER_BLOCK), batchCount];
      this.#scan.launch(
        { grid, block: [32, TILES_PER_BLOCK] },
        tileScores,
        vectors,
        size,
        batches,
        count,
      );

      // Ids and scores share a tensor, so that one read fetches both.
      const hits = empty([2, count, TOP], { device, dtype: 'int32' });
      const [ids, scores] = [hits.select(0, 0), hits.select(0, 1).bitcast('float32')];
      this.#rank.launch(
        { grid: count, block: [32, 32] },
        ids,
        scores,
        tileScores,
        vectors,
        size,
        queries,
      );

      const { buffer } = await hits.toBytesAsync();
      return {
        ids: new Int32Array(buffer, 0, ids.numel),
        scores: new Float32Array(buffer, ids.nbytes),
      };
    });
  }

  dispose() {
    this.#vectors.dispose();
  }
}
