import { inspect } from 'node:util';
import { checkCount } from '../checks.js';
import { checkResizable, resizeSteps, whyFixed } from '../copy/resize.js';
import { FerryError, invalid } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { BorrowedMemory, Memory } from '../memory/memory.js';
import { track, untrack } from '../memory/reclaim.js';
import { captureOrigin, noteOrigin } from '../memory/snapshot.js';
import { blockingCall, type Call, claimOf, runAsync, runBlocking } from '../order/call.js';
import { finishEarlier } from '../order/operation.js';
import type { Steps } from '../order/task.js';
import type { Device } from '../runtime/device.js';
import { Tensor } from './tensor.js';

/** The bytes that tensors are views of. */
export class Storage {
  readonly device: Device;
  /** @internal Undefined once the last owner is disposed. */
  memory: Memory | undefined;
  /** @internal */
  watch: number | undefined = undefined;
  /** @internal */
  owners = 0;
  #reserved = 0;
  /** The latest async resize, until it has run. */
  #queuedGrowth: { readonly promised: number } | undefined;
  #lastExposed: { address: number; buffer: ArrayBufferLike } | undefined;

  /** @internal Takes over the caller's hold on the memory. */
  constructor(memory: Memory, origin = captureOrigin()) {
    if (!(memory instanceof Memory)) throw invalid('Storage', 'use the storage of a tensor');
    this.device = memory.device;
    this.memory = memory;

    if (!memory.needsRelease) return;
    track(this);
    if (!memory.borrowed) noteOrigin(memory, origin);
  }

  get nbytes(): number {
    return this.#queuedGrowth?.promised ?? this.memory?.nbytes ?? 0;
  }

  /** How far `resize` can go without moving the bytes. */
  get capacity(): number {
    return Math.max(this.memory?.capacity ?? 0, this.nbytes);
  }

  get resizable(): boolean {
    return this.memory !== undefined && whyFixed(this.memory) === undefined;
  }

  /** A view of all its bytes. */
  bytes(): Tensor<'uint8'> {
    this.live('bytes');
    return new Tensor(this, Layout.rowMajor([this.nbytes]), 'uint8');
  }

  /** Keeps the device and the common prefix. New bytes are zero. */
  resize(nbytes: number): void {
    this.#resize(blockingCall('resize'), checkCount('resize', 'nbytes', nbytes));
  }

  /** Makes room for `nbytes`, and keeps it through later shrinking. */
  reserve(nbytes: number): void {
    checkCount('reserve', 'nbytes', nbytes);
    const call = blockingCall('reserve');
    finishEarlier('reserve', { reads: [], writes: [this.#resizableMemory(call)] });
    this.#resize(call, this.nbytes, nbytes);
    this.#reserved = nbytes;
  }

  /** @internal */
  [inspect.custom](): string {
    return `Storage(${this.memory ? `${this.nbytes} bytes` : 'disposed'}, ${this.device})`;
  }

  /** @internal Makes it at least `nbytes` long. */
  growNow(call: Call, nbytes: number): void {
    // A queued resize may yet fail, so it cannot be counted on.
    if (this.#queuedGrowth)
      finishEarlier(call.operation, { reads: [], writes: [this.live(call.operation)] });
    if (nbytes > this.nbytes) this.#resize(call, nbytes);
  }

  /** @internal Later calls see the new size at once, and queue behind the move. */
  growLater(call: Call, nbytes: number): Promise<void> | undefined {
    const previous = this.#queuedGrowth;
    if (nbytes <= this.live(call.operation).nbytes) return undefined;
    const memory = this.#resizableMemory(call);
    const growth = { promised: Math.max(nbytes, this.nbytes) };
    this.#queuedGrowth = growth;
    try {
      return runAsync(
        call,
        claimOf(call.context, [memory], []),
        this.#growing(call, memory, nbytes, growth),
      );
    } catch (error) {
      this.#queuedGrowth = previous;
      throw error;
    }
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
    const address = memory.address + offset;
    let last = this.#lastExposed;
    if (last?.address !== address || last.buffer.byteLength !== nbytes) {
      last = { address, buffer: memory.expose(offset, nbytes).buffer };
      if (this.memory) this.#lastExposed = last;
    }
    return { buffer: last.buffer, byteOffset: 0 };
  }

  /** @internal */
  dropOwner(): void {
    if (--this.owners > 0) return;
    const { memory } = this;
    this.memory = this.#lastExposed = undefined;
    if (!memory?.needsRelease) return;
    untrack(this);
    memory.release();
  }

  #resize(call: Call, nbytes: number, reserved = this.#reserved): void {
    const memory = this.#resizableMemory(call);
    this.#lastExposed = undefined;
    runBlocking(
      call,
      claimOf(call.context, [memory], []),
      resizeSteps(call, memory, nbytes, reserved),
    );
  }

  *#growing(call: Call, memory: Memory, nbytes: number, growth: object): Steps {
    try {
      this.#lastExposed = undefined;
      yield* resizeSteps(call, memory, Math.max(nbytes, memory.nbytes), this.#reserved);
    } finally {
      if (this.#queuedGrowth === growth) this.#queuedGrowth = undefined;
    }
  }

  #resizableMemory(call: Call): Memory {
    const memory = this.live(call.operation);
    checkResizable(call, memory);
    return memory;
  }
}

export const disposed = (operation: string): FerryError =>
  new FerryError(
    'DISPOSED',
    `${operation}: the tensor was disposed; use retain() to keep one past its owner or its scope`,
  );
