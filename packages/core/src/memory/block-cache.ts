import { Timeline } from '../order/timeline.js';

/** A piece of a segment. A segment's blocks form a list, in which no two neighbours are free. */
export class Block {
  readonly cache: BlockCache;
  readonly segment: unknown;
  readonly offset: number;
  size: number;
  readonly timeline = new Timeline();
  free = false;
  /** Outside the cache: its memory, and each loan of it. */
  users = 0;
  /** For a whole free segment: when it became so, on the trimmer's clock. */
  unusedSince = 0;
  before: Block | undefined = undefined;
  after: Block | undefined = undefined;
  previousInBin: Block | undefined = undefined;
  nextInBin: Block | undefined = undefined;

  constructor(cache: BlockCache, segment: unknown, offset: number, size: number) {
    this.cache = cache;
    this.segment = segment;
    this.offset = offset;
    this.size = size;
  }

  get isWholeSegment(): boolean {
    return !this.before && !this.after;
  }
}

/** Every size is a multiple of this, which aligns every block for any access. */
export const GRANULE = 512;
/** How many blocks of about the right size to try before cutting up a larger one. */
const NEAR_FIT_TRIES = 8;

/** Eight bins for each power of two. */
function binOf(size: number): number {
  const granules = Math.min(size / GRANULE, 2 ** 31);
  const shift = Math.max(28 - Math.clz32(granules), 0);
  return shift * 8 + (granules >>> shift);
}

/** Splits and merges blocks, in constant time however many there are. It calls no backend. */
export class BlockCache {
  /** Bytes in free blocks. */
  cached = 0;
  readonly #smallestRemainder: number;
  readonly #bins: (Block | undefined)[] = Array.from({ length: 256 }, () => undefined);
  /** One bit for each bin that has a block. */
  readonly #occupied = new Int32Array(8);

  /** A block is split only if what is left could serve a request of `smallestRemainder` bytes. */
  constructor(smallestRemainder: number) {
    this.#smallestRemainder = smallestRemainder;
  }

  addSegment(segment: unknown, size: number): Block {
    const block = new Block(this, segment, 0, size);
    this.#link(block);
    return block;
  }

  /** A free block of at least `size` bytes, and close to the smallest such. */
  find(size: number): Block | undefined {
    const bin = binOf(size);
    return (
      this.#fit(bin, size, NEAR_FIT_TRIES) ?? this.#above(bin) ?? this.#fit(bin, size, Infinity)
    );
  }

  /** Takes the first `size` bytes of a free block out of the cache. */
  take(block: Block, size: number): void {
    this.#unlink(block);
    if (block.size - size < this.#smallestRemainder) return;
    const rest = new Block(this, block.segment, block.offset + size, block.size - size);
    rest.timeline.include(block.timeline);
    rest.before = block;
    rest.after = block.after;
    if (block.after) block.after.before = rest;
    block.after = rest;
    block.size = size;
    this.#link(rest);
  }

  /** Returns the free block that it has become part of. */
  put(block: Block): Block {
    const { before, after } = block;
    let merged = block;
    if (after?.free) {
      this.#unlink(after);
      absorb(block, after);
    }
    if (before?.free) {
      this.#unlink(before);
      absorb(before, block);
      merged = before;
    }
    this.#link(merged);
    return merged;
  }

  *wholeSegments(): Iterable<Block> {
    for (const first of this.#bins) {
      for (let block = first; block; block = block.nextInBin) if (block.isWholeSegment) yield block;
    }
  }

  #fit(bin: number, size: number, tries: number): Block | undefined {
    let block = this.#bins[bin];
    for (let tried = 0; block && tried < tries; tried++, block = block.nextInBin) {
      if (block.size >= size) return block;
    }
    return undefined;
  }

  #above(bin: number): Block | undefined {
    let mask = -2 << (bin & 31);
    for (let word = bin >>> 5; word < this.#occupied.length; word++, mask = -1) {
      const bits = this.#occupied[word] & mask;
      if (bits !== 0) return this.#bins[word * 32 + 31 - Math.clz32(bits & -bits)];
    }
    return undefined;
  }

  #link(block: Block): void {
    const bin = binOf(block.size);
    const next = this.#bins[bin];
    block.free = true;
    block.previousInBin = undefined;
    block.nextInBin = next;
    if (next) next.previousInBin = block;
    this.#bins[bin] = block;
    this.#occupied[bin >>> 5] |= 1 << bin;
    this.cached += block.size;
  }

  #unlink(block: Block): void {
    const { previousInBin: previous, nextInBin: next } = block;
    if (next) next.previousInBin = previous;
    if (previous) previous.nextInBin = next;
    else {
      const bin = binOf(block.size);
      this.#bins[bin] = next;
      if (!next) this.#occupied[bin >>> 5] &= ~(1 << bin);
    }
    block.free = false;
    block.previousInBin = block.nextInBin = undefined;
    this.cached -= block.size;
  }
}

function absorb(block: Block, next: Block): void {
  block.size += next.size;
  block.timeline.include(next.timeline);
  block.after = next.after;
  if (next.after) next.after.before = block;
}
