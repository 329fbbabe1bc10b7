import type { TransferOptions } from './arguments.js';

/** Several of core's transfers, which the user sees as one: one count of bytes, and one end. */
export class Batch {
  readonly signal: AbortSignal;
  readonly #total: number;
  readonly #onProgress: TransferOptions['onProgress'];
  readonly #stop = new AbortController();
  #done = 0;

  constructor(total: number, { signal, onProgress }: TransferOptions) {
    this.#total = total;
    this.#onProgress = onProgress;
    this.signal = signal ? AbortSignal.any([signal, this.#stop.signal]) : this.#stop.signal;
  }

  /** The options for one more transfer. */
  part(): { signal: AbortSignal; onProgress: TransferOptions['onProgress'] } {
    const onProgress = this.#onProgress;
    let counted = 0;
    const count = (done: number) => {
      this.#done += done - counted;
      counted = done;
      onProgress?.(this.#done, this.#total);
    };
    return { signal: this.signal, onProgress: onProgress && count };
  }

  /** The first failure stops the other transfers, and is thrown once they have all ended. */
  async all<Result>(transfers: readonly Promise<Result>[]): Promise<Result[]> {
    try {
      return await Promise.all(transfers);
    } catch (error) {
      this.#stop.abort(error);
      await Promise.allSettled(transfers);
      throw error;
    }
  }
}
