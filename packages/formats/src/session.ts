// The life of an open file: its descriptors outlast every read, and it owns the tensors read.
import { setImmediate } from 'node:timers/promises';
import { FerryError, type Tensor } from '@tensorferry/core';
import type { Archive } from './archive.js';
import { attribute, quote, within } from './messages.js';

/** Small reads may wait for nothing, and a loop or a crowd of them would then hold the event loop. */
const READS_PER_TURN = 8;

const closed = () => new FerryError('DISPOSED', 'the open file is disposed; open it again');

// The files were only read, so a failure to close them loses nothing.
const close = (archive: Archive) => void archive.close().catch(() => {});
const abandoned = new FinalizationRegistry(close);

export class Session {
  readonly maxBytes: number;
  readonly #archive: Archive;
  readonly #path: string | undefined;
  // Weak, so that a file that stays open keeps nothing that its user has dropped.
  readonly #tensors = new Set<WeakRef<Tensor>>();
  readonly #dropped = new FinalizationRegistry<WeakRef<Tensor>>((ref) => this.#tensors.delete(ref));
  #users = 0;
  #reads = 0;
  #turn = Promise.resolve();
  #disposed = false;

  constructor(archive: Archive, path: string | undefined, maxBytes: number) {
    this.#archive = archive;
    this.#path = path;
    this.maxBytes = maxBytes;
    abandoned.register(this, archive);
  }

  /** Calls `work` at once. With a tensor's name, its errors say that they come from that read. */
  async use<Result>(name: string | undefined, work: () => Promise<Result>): Promise<Result> {
    this.#users++;
    try {
      if (this.#disposed) throw closed();
      return await work();
    } catch (error) {
      if (name === undefined) throw error;
      throw attribute(within(`tensor ${quote(name)}`, error), 'read', this.#path);
    } finally {
      this.#users--;
      this.#closeIfDone();
    }
  }

  /** Each read awaits this once. */
  turn(): Promise<void> {
    if (++this.#reads % READS_PER_TURN === 0) this.#turn = this.#turn.then(() => setImmediate());
    return this.#turn;
  }

  adopt(tensor: Tensor): Tensor {
    if (this.#disposed) {
      tensor.dispose();
      throw closed();
    }
    const ref = new WeakRef(tensor);
    this.#tensors.add(ref);
    this.#dropped.register(tensor, ref);
    return tensor;
  }

  dispose(): void {
    this.#disposed = true;
    for (const ref of this.#tensors) ref.deref()?.dispose();
    this.#tensors.clear();
    this.#closeIfDone();
  }

  #closeIfDone(): void {
    if (this.#disposed && this.#users === 0) close(this.#archive);
  }
}
