import { type Block, GRANULE } from './block-cache.js';

const LARGEST = 64 * 1024;
const MOST_BYTES = 8 * 2 ** 20;

/** Small freed blocks, kept whole by size: most are wanted again before merging them would pay. */
export class RecentBlocks {
  nbytes = 0;
  readonly #bySize: Block[][] = Array.from({ length: LARGEST / GRANULE + 1 }, () => []);

  /** False if it does not want the block. */
  keep(block: Block): boolean {
    if (block.size > LARGEST || this.nbytes >= MOST_BYTES) return false;
    this.#bySize[block.size / GRANULE].push(block);
    this.nbytes += block.size;
    return true;
  }

  take(size: number): Block | undefined {
    const block = size <= LARGEST ? this.#bySize[size / GRANULE].pop() : undefined;
    if (block) this.nbytes -= size;
    return block;
  }

  takeAll(): Block[] {
    if (this.nbytes === 0) return [];
    this.nbytes = 0;
    return this.#bySize.flatMap((blocks) => blocks.splice(0));
  }
}
