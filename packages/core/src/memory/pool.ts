import { FerryError, isOutOfMemory, showBytes } from '../errors.js';
import { headStart, type Steps, Task } from '../order/task.js';
import { tracer } from '../trace/tracer.js';
import { type Block, BlockCache, GRANULE } from './block-cache.js';
import { takeBack } from './holds.js';
import { RecentBlocks } from './recent-blocks.js';
import { COLLECTION_FLOOR, reclaim } from './reclaim.js';
import { type Account, HOST_ACCOUNT, type SegmentSource } from './segments.js';
import { Trimmer } from './trimmer.js';

const MiB = 2 ** 20;
/** Small and large blocks never share a segment, so that a small survivor pins little. */
const LARGEST_SMALL_BLOCK = MiB;
const SMALL_SEGMENT = 2 * MiB;
const MEDIUM_SEGMENT = 16 * MiB;
/** The segment for a batch: one driver call serves many tensors. */
const BATCH_SEGMENT = 512 * MiB;

export const roundUp = (nbytes: number, unit: number): number => Math.ceil(nbytes / unit) * unit;

export interface Wishes {
  /** The bytes that the caller is about to ask for in all, this request included. */
  readonly batch?: number;
  /** Extra bytes that are worth having, as far as there is room. */
  readonly spare?: number;
}

/** The caching allocator, for every kind of memory. */
export class Pool {
  readonly account: Account;
  readonly source: SegmentSource;
  readonly #small: BlockCache;
  readonly #large: BlockCache;
  readonly #recent: RecentBlocks | undefined;
  readonly #trimmer: Trimmer | undefined;
  #growing: Promise<unknown> | undefined;

  constructor(source: SegmentSource) {
    this.source = source;
    this.account = source.account;
    this.account.pools.push(this);
    this.#small = new BlockCache(source.splittable ? GRANULE : Infinity);
    this.#large = new BlockCache(source.splittable ? LARGEST_SMALL_BLOCK : Infinity);
    this.#recent = source.splittable && !source.singleUse ? new RecentBlocks() : undefined;
    this.#trimmer = this.account === HOST_ACCOUNT ? new Trimmer(this) : undefined;
  }

  get cached(): number {
    return this.#small.cached + this.#large.cached + (this.#recent?.nbytes ?? 0);
  }

  allocate(operation: string, nbytes: number): Block {
    const size = roundUp(nbytes, GRANULE);
    return this.#take(size, size) ?? new Task(this.#grow(operation, size, size)).wait();
  }

  /** A block if the cache has one, for the first of `batch` bytes. */
  fromCache(nbytes: number, batch: number): Block | undefined {
    return this.#take(roundUp(nbytes, GRANULE), batch);
  }

  /** `allocate`, with the backend's slow calls off the event loop. */
  *obtain(
    operation: string,
    nbytes: number,
    { batch = nbytes, spare = 0 }: Wishes = {},
  ): Steps<Block> {
    for (let extra = spare; extra >= GRANULE && extra >= nbytes / 256; extra /= 2) {
      const roomy = roundUp(nbytes + extra, GRANULE);
      if (roomy > this.source.maxSegmentBytes) continue;
      const block =
        this.#take(roomy, roomy) ??
        (yield* this.#growGently(roomy, roomy)) ??
        (yield* this.#scrape(roomy));
      if (block) return block;
    }
    const size = roundUp(nbytes, GRANULE);
    return this.#take(size, batch) ?? (yield* this.#grow(operation, size, batch));
  }

  /** Announces a batch, whose own growth is then no sign of forgotten tensors. */
  expect(batch: number): void {
    this.#collectIfDoubled();
    this.account.lowWater += batch;
  }

  free(block: Block): void {
    const { account } = this;
    block.timeline.forgetLost();
    if (this.#recent?.keep(block)) this.#trimmer?.watch(block);
    else this.#merge(block);
    if (account.lowWater > 0) account.lowWater = Math.min(account.lowWater, account.inUse);
  }

  unusedSegments(): Block[] {
    this.#mergeRecent();
    return [...this.#small.wholeSegments(), ...this.#large.wholeSegments()];
  }

  /** Gives an unused segment back to the backend. One that it will not take stays cached. */
  releaseSegment(block: Block): void {
    try {
      block.timeline.finish();
      this.source.free(block.segment);
    } catch {
      return;
    }
    block.cache.take(block, block.size);
    this.account.reserved -= block.size;
    tracer?.memory('release', this.account, block.size);
  }

  #merge(block: Block): void {
    const merged = block.cache.put(block);
    if (this.source.singleUse) this.releaseSegment(merged);
    if (merged.isWholeSegment) this.#trimmer?.trim(merged);
  }

  #mergeRecent(): void {
    for (const block of this.#recent?.takeAll() ?? []) {
      const merged = block.cache.put(block);
      merged.unusedSince = Math.max(merged.unusedSince, block.unusedSince);
    }
  }

  #cacheFor(size: number): BlockCache {
    return size <= LARGEST_SMALL_BLOCK ? this.#small : this.#large;
  }

  #take(size: number, batch: number): Block | undefined {
    return this.#recent?.take(size) ?? this.#cut(size, batch);
  }

  #cut(size: number, batch: number): Block | undefined {
    const cache = this.#cacheFor(size);
    const block = cache.find(size);
    if (!block) return undefined;
    // Using a little of a huge unused segment would keep all of it from being given back.
    const largest = this.source.splittable ? 4 * Math.max(batch, MEDIUM_SEGMENT) : 2 * size;
    if (block.isWholeSegment && block.size > largest) return undefined;
    if (this.source.isSpoiled?.(block.segment)) {
      this.releaseSegment(block);
      return undefined;
    }
    cache.take(block, size);
    return block;
  }

  #collectIfDoubled(): void {
    const { account } = this;
    if (account.inUse <= Math.max(COLLECTION_FLOOR, 2 * account.lowWater)) return;
    reclaim();
    account.lowWater = account.inUse;
  }

  *#grow(operation: string, size: number, batch: number): Steps<Block> {
    const { maxSegmentBytes } = this.source;
    if (size > maxSegmentBytes) {
      const most = `one tensor on ${this.account.name} holds at most ${showBytes(maxSegmentBytes)}`;
      const problem = `${showBytes(size)} requested, but ${most}; split it`;
      throw new FerryError('OUT_OF_MEMORY', `${operation}: ${problem}`);
    }
    let block = yield* this.#growGently(size, batch);
    if (!block && size <= Math.min(this.account.limit, this.source.info()?.total ?? Infinity)) {
      block = yield* this.#scrape(size);
      if (!block) reclaim();
      block ??= this.#take(size, size) ?? (yield* this.#scrape(size));
    }
    if (block) return block;
    throw this.#outOfMemory(operation, size);
  }

  *#growGently(size: number, batch: number): Steps<Block | undefined> {
    takeBack();
    this.#collectIfDoubled();
    if (size <= LARGEST_SMALL_BLOCK) this.#mergeRecent();
    return (
      this.#take(size, batch) ??
      (yield* this.#fromNewSegment(size, this.#segmentSizeFor(size, batch)))
    );
  }

  /** Empties the cache and asks for no more than is needed, or else takes any block that fits. */
  *#scrape(size: number): Steps<Block | undefined> {
    this.account.releaseUnused();
    const fitting = this.#take(size, Infinity) ?? (yield* this.#fromNewSegment(size, size));
    if (fitting) return fitting;
    const large = this.#large.find(size);
    if (large) this.#large.take(large, size);
    return large;
  }

  *#fromNewSegment(size: number, segmentSize: number): Steps<Block | undefined> {
    while (this.source.allocateAsync) {
      // Stays undefined when a blocking call is driving, and when the blocking way must be taken.
      let hadRoom: boolean | undefined;
      yield headStart(async () => {
        hadRoom = await this.#addSegmentAsync(size, segmentSize);
      });
      if (hadRoom === undefined) break;
      // Another operation may have taken the new segment first.
      const block = this.#take(size, segmentSize);
      if (block || !hadRoom) return block;
    }
    if (this.account.reserved + segmentSize > this.account.limit) return undefined;
    this.account.reserved += segmentSize;
    try {
      const block = this.#addSegment(size, this.source.allocate(segmentSize), segmentSize);
      block.cache.take(block, size);
      return block;
    } catch (error) {
      this.#cancelReservation(segmentSize, error);
      return undefined;
    }
  }

  /** One at a time, since a new segment often serves the others that are waiting. */
  async #addSegmentAsync(size: number, segmentSize: number): Promise<boolean | undefined> {
    if (this.#growing) return this.#growing.then(() => true);
    // A blocking call that takes over cannot wait for the segment, and asks for another.
    if (this.#room() < 2 * segmentSize) return undefined;
    this.account.reserved += segmentSize;
    try {
      const allocating = this.source.allocateAsync?.(segmentSize);
      this.#growing = allocating?.catch(() => {});
      const block = this.#addSegment(size, await allocating, segmentSize);
      this.#trimmer?.watch(block);
      return true;
    } catch (error) {
      this.#cancelReservation(segmentSize, error);
      return false;
    } finally {
      this.#growing = undefined;
    }
  }

  #addSegment(size: number, segment: unknown, segmentSize: number): Block {
    const block = this.#cacheFor(size).addSegment(segment, segmentSize);
    tracer?.memory('reserve', this.account, segmentSize);
    return block;
  }

  #room(): number {
    const { limit, reserved } = this.account;
    return Math.max(Math.min(this.source.info()?.free ?? Infinity, limit - reserved), 0);
  }

  /** Only a lack of memory is the pool's to deal with. */
  #cancelReservation(segmentSize: number, error: unknown): void {
    this.account.reserved -= segmentSize;
    if (!isOutOfMemory(error)) throw error;
  }

  #segmentSizeFor(size: number, batch: number): number {
    const { splittable, maxSegmentBytes } = this.source;
    if (!splittable) return size;
    const least = size < MEDIUM_SEGMENT / 2 ? MEDIUM_SEGMENT : size;
    const wanted =
      size <= LARGEST_SMALL_BLOCK ? size : Math.max(least, Math.min(batch, BATCH_SEGMENT));
    return Math.min(roundUp(wanted, SMALL_SEGMENT), maxSegmentBytes - (maxSegmentBytes % GRANULE));
  }

  #outOfMemory(operation: string, size: number): FerryError {
    const { name, allocated, cached } = this.account;
    const free = this.#room();
    return new FerryError(
      'OUT_OF_MEMORY',
      `${operation}: ${name} is out of memory: ${showBytes(size)} requested, ` +
        `${showBytes(allocated)} allocated, ${showBytes(cached)} cached, ` +
        `${free === Infinity ? 'an unknown amount' : showBytes(free)} free; ` +
        'dispose tensors, or use a narrower dtype or a higher setMemoryLimit',
    );
  }
}
