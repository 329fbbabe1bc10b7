import { inspect } from 'node:util';
import { checkCount } from '../checks.js';
import { legOf } from '../copy/copy.js';
import { fillSteps, zeroPattern } from '../copy/fill.js';
import { markDamaged, planCopy, type Region } from '../copy/region.js';
import { transfer } from '../copy/transfer.js';
import { FerryError, isOutOfMemory } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { BorrowedMemory, Memory } from '../memory/memory.js';
import { track, untrack } from '../memory/reclaim.js';
import { captureOrigin, noteOrigin } from '../memory/snapshot.js';
import { begin, blockingCall, type Call, claimOf } from '../order/call.js';

import type { Steps, Task } from '../order/task.js';

import { type Device, META } from '../runtime/device.js';

const GROWTH = 1.5;
/** A storage that shrinks to less than this share of its capacity gives the rest back. */
const SHRINK_BELOW = 1 / 4;

/** The bytes that tensors are views of. */
export class Storage {
  readonly device: Device;
  /** @internal Undefined once the last owner is disposed. */
  memory: Memory | undefined;
  /** @internal */
  watch: number | undefined = undefined;
  /** @internal */
  owners = 0;
  #nbytes: number;
  #reserved = 0;
  #lastExposed: { offset: number; buffer: ArrayBufferLike } | undefined;

  /** @internal Takes over the caller's hold on the memory. */
  constructor(memory: Memory, nbytes: number, origin = captureOrigin()) {
    this.device = memory.device;
    this.#nbytes = nbytes;
    this.#adopt(memory, origin);
  }

  get nbytes(): number {
    return this.#nbytes;
  }

  /** How far `resize` can go without moving the bytes. */
  get capacity(): number {
    return this.memory?.block?.size ?? this.#nbytes;
  }

  get resizable(): boolean {
    return this.memory !== undefined && !(this.memory instanceof BorrowedMemory);
  }

  /** Keeps the device and the common prefix. New bytes are zero. */
  resize(nbytes: number): void {
    const call = blockingCall('resize');
    this.resizeNow(call, checkCount('resize', 'nbytes', nbytes));
  }

  /** Makes room for `nbytes`, and keeps it through later shrinking. */
  reserve(nbytes: number): void {
    const call = blockingCall('reserve');
    const memory = this.#resizableMemory('reserve');
    if (checkCount('reserve', 'nbytes', nbytes) > this.capacity && this.device !== META) {
      const larger = Memory.allocate('reserve', this.device, nbytes, memory.pool);
      this.#changeNow(call, memory, larger, this.#nbytes);
    }
    this.#reserved = nbytes;
  }

  /** @internal */
  [inspect.custom](): string {
    return `Storage(${this.memory ? `${this.#nbytes} bytes` : 'disposed'}, ${this.device})`;
  }

  /** @internal */
  resizeNow(call: Call, nbytes: number): void {
    const memory = this.#resizableMemory(call.operation);
    this.#changeNow(call, memory, this.#memoryFor(call.operation, memory, nbytes), nbytes);
  }

  /** @internal Later calls see the new size at once, and queue behind the move. */
  resizeLater(call: Call, nbytes: number): Task {
    const memory = this.#resizableMemory(call.operation);
    const next = this.#memoryFor(call.operation, memory, nbytes);
    const task = this.#enqueueChange(call, memory, next, nbytes);
    this.#switchTo(next, nbytes);
    return task;
  }

  /** @internal */
  live(operation: string): Memory {
    const { memory } = this;
    if (!memory) throw disposed(operation);
    memory.check(operation);
    return memory;
  }

  /** @internal A new buffer makes V8 count its bytes again, so the last one is kept for reuse. */
  expose(memory: Memory, offset: number, nbytes: number) {
    if (memory instanceof BorrowedMemory) return memory.expose(offset);
    if (this.#lastExposed?.offset !== offset || this.#lastExposed.buffer.byteLength !== nbytes) {
      this.#lastExposed = { offset, buffer: memory.expose(offset, nbytes).buffer };
    }
    return { buffer: this.#lastExposed.buffer, byteOffset: 0 };
  }

  /** @internal */
  dropOwner(): void {
    if (--this.owners === 0) this.#letGo();
  }

  #adopt(memory: Memory, origin: string | undefined): void {
    this.memory = memory;
    if (!memory.block) return;
    track(this);
    noteOrigin(memory, origin);
  }

  #letGo(): void {
    const { memory } = this;
    this.memory = this.#lastExposed = undefined;
    if (!memory?.block) return;
    untrack(this);
    memory.release();
  }

  #resizableMemory(operation: string): Memory {
    const memory = this.live(operation);
    if (this.resizable) return memory;
    throw new FerryError(
      'NOT_RESIZABLE',
      `${operation}: the storage borrows a buffer of ${this.#nbytes} bytes; resize a clone() instead`,
    );
  }

  /** The memory that a storage of `nbytes` should have, which may be the present one. */
  #memoryFor(operation: string, memory: Memory, nbytes: number): Memory {
    const { capacity, device } = this;
    if (device === META) return memory;
    const allocate = (size: number) => Memory.allocate(operation, device, size, memory.pool);
    const attempt = (size: number) => {
      try {
        return allocate(size);
      } catch (error) {
        if (isOutOfMemory(error)) return undefined;
        throw error;
      }
    };
    if (nbytes > capacity) {
      const roomy = Math.ceil(capacity * GROWTH);
      return (roomy > nbytes && attempt(roomy)) || allocate(nbytes);
    }
    const needed = Math.max(nbytes, this.#reserved);
    const wasteful = nbytes < this.#nbytes && needed < capacity * SHRINK_BELOW;
    return (wasteful && attempt(needed)) || memory;
  }

  #changeNow(call: Call, memory: Memory, next: Memory, nbytes: number): void {
    try {
      this.#enqueueChange(call, memory, next, nbytes).wait();
    } catch (error) {
      if (next !== memory) next.release();
      throw error;
    }
    this.#switchTo(next, nbytes);
  }

  #enqueueChange(call: Call, memory: Memory, next: Memory, nbytes: number): Task {
    const kept = Math.min(this.#nbytes, nbytes);
    return begin(
      call,
      claimOf(call.context, [next], [memory]),
      carryOver(call, memory, next, kept, nbytes),
    );
  }

  #switchTo(next: Memory, nbytes: number): void {
    this.#nbytes = nbytes;
    if (next === this.memory) return;
    this.#letGo();
    this.#adopt(next, captureOrigin());
  }
}

export const disposed = (operation: string): FerryError =>
  new FerryError(
    'DISPOSED',
    `${operation}: the tensor was disposed; use retain() to keep one past its owner or its scope`,
  );

const bytesOf = (memory: Memory, start: number, end: number): Region => ({
  memory,
  layout: Layout.rowMajor([end - start], start),
  dtype: 'uint8',
});

/** Gives `next` the first `kept` bytes of `memory`, and zeros from there to `nbytes`. */
function* carryOver(call: Call, memory: Memory, next: Memory, kept: number, nbytes: number): Steps {
  try {
    const [dst, src] = [bytesOf(next, 0, kept), bytesOf(memory, 0, kept)];
    const plan = next !== memory && planCopy(call.operation, dst, src);
    if (plan) {
      // Not copySteps: bytes that a failed write spoiled move along, still marked.
      yield* transfer(call, [legOf(dst, src, plan, call.context)], {});
      next.damage = memory.damage;
    }
    yield* fillSteps(call, bytesOf(next, kept, nbytes), zeroPattern('uint8'));
  } catch (error) {
    markDamaged(bytesOf(next, next === memory ? kept : 0, nbytes), error);
    throw error;
  }
}
