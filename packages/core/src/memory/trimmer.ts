import type { Block } from './block-cache.js';
import type { Pool } from './pool.js';

const IDLE_MS = 5000;
/** The share that a thread may cache, of what the process has left of its limit. */
const CACHE_SHARE = 1 / 4;
/** The cap is checked each time the cache has grown by this much. */
const CHECK_EVERY = 2 ** 22;

/** Keeps a host pool's cache capped, and empties it when it lies idle. */
export class Trimmer {
  readonly #pool: Pool;
  #timer: NodeJS.Timeout | undefined;
  #period = 0;
  #cachedAtLastCheck = 0;

  constructor(pool: Pool) {
    this.#pool = pool;
  }

  /** Starts the clock on a segment that is wholly free, or on a block that may be the last of one. */
  watch(block: Block): void {
    block.unusedSince = this.#period;
    this.#timer ??= setTimeout(() => this.#releaseIdle(), IDLE_MS).unref();
  }

  /** `watch`, unless the cache is over its cap, in which case the oldest segments go now. */
  trim(segment: Block): void {
    this.watch(segment);
    const pool = this.#pool;
    this.#cachedAtLastCheck = Math.min(this.#cachedAtLastCheck, pool.cached);
    if (pool.cached < this.#cachedAtLastCheck + CHECK_EVERY) return;
    const cap = ((pool.source.info()?.free ?? 0) + pool.account.cached) * CACHE_SHARE;
    if (pool.account.cached > cap) {
      // One that could never fit goes first, and spares the others.
      const rank = (block: Block) => (block.size > cap ? -1 : block.unusedSince);
      for (const block of pool.unusedSegments().sort((a, b) => rank(a) - rank(b))) {
        if (pool.account.cached > cap) pool.releaseSegment(block);
      }
    }
    this.#cachedAtLastCheck = pool.cached;
  }

  #releaseIdle(): void {
    this.#timer = undefined;
    const ended = this.#period++;
    for (const block of this.#pool.unusedSegments()) {
      if (block.unusedSince < ended) this.#pool.releaseSegment(block);
      else this.#timer ??= setTimeout(() => this.#releaseIdle(), IDLE_MS).unref();
    }
  }
}
