import { constants } from 'node:buffer';
import type { ExposedBuffer, HostMemory, HostSegment, MemoryInfo } from '@tensorferry/core';
import { backendError } from './errors.js';
import type { Native } from './native.js';
import { HUGE_PAGE } from './pieces.js';

export class Memory implements HostMemory {
  readonly #native: Native;
  /** The system reuses addresses, so a stale segment must not be known by its address. */
  readonly #live = new WeakSet<HostSegment>();

  constructor(native: Native) {
    this.#native = native;
  }

  allocate(nbytes: number): HostSegment {
    const address = this.#native.allocate(nbytes);
    if (address === 0) {
      const { free, total } = this.info();
      throw backendError(
        'OUT_OF_MEMORY',
        nbytes > free
          ? `cannot allocate ${nbytes} bytes: ${free} are left of the limit of ${total}`
          : `cannot allocate ${nbytes} bytes: the system has no room`,
      );
    }
    const segment = { address, nbytes };
    this.#live.add(segment);
    return segment;
  }

  free(segment: HostSegment): void {
    if (this.#live.delete(segment)) this.#native.free(segment.address);
  }

  info(): MemoryInfo {
    const total = this.#native.limit();
    return { free: Math.max(total - this.#native.usedBytes(), 0), total };
  }

  setLimit(nbytes: number): void {
    this.#native.setLimit(Math.min(nbytes, Number.MAX_SAFE_INTEGER));
  }

  createBuffer(nbytes: number): ArrayBuffer {
    let buffer: ArrayBuffer;
    try {
      buffer = new ArrayBuffer(nbytes);
    } catch (cause) {
      throw backendError('OUT_OF_MEMORY', `cannot allocate a buffer of ${nbytes} bytes`, { cause });
    }
    if (nbytes >= HUGE_PAGE) this.#native.adviseHugePages(this.addressOf(buffer), nbytes);
    return buffer;
  }

  addressOf(buffer: ArrayBufferLike): number {
    // Node-API reaches a SharedArrayBuffer only through a view. A detached buffer allows none.
    if (buffer.byteLength === 0) return 0;
    return this.#native.addressOf(new Uint8Array(buffer, 0, 1));
  }

  hold(buffer: ArrayBufferLike): () => void {
    const hold = this.#native.hold(buffer);
    return () => this.#native.letGo(hold);
  }

  view(address: number, nbytes: number): Uint8Array {
    if (nbytes > constants.MAX_LENGTH) {
      throw backendError(
        'UNSUPPORTED',
        `${nbytes} bytes do not fit in one array in this version of Node.js; use Node.js 22 or later`,
      );
    }
    return new Uint8Array(this.#native.window(address, nbytes));
  }

  expose(segment: HostSegment, offset: number, nbytes: number): ExposedBuffer {
    const watch = this.#native.newWatch();
    return { buffer: this.#native.expose(segment.address, offset, nbytes, watch), watch };
  }
}
