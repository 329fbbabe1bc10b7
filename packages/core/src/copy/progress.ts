import { AsyncResource } from 'node:async_hooks';

type Listener = (done: number, total: number) => void;

/** Calls the user's listener from a microtask: a blocking call may be driving the transfer. */
export class Progress {
  total = 0;
  readonly #listener: Listener | undefined;
  #done = 0;
  #queued = false;
  #failure: { readonly error: unknown } | undefined;

  constructor(listener: Listener | undefined) {
    this.#listener = listener && AsyncResource.bind(listener);
  }

  add(nbytes: number): void {
    this.#done += nbytes;
    if (!this.#listener || this.#queued) return;
    this.#queued = true;
    queueMicrotask(() => {
      this.#queued = false;
      try {
        if (!this.#failure) this.#listener?.(this.#done, this.total);
      } catch (error) {
        this.#failure = { error };
      }
    });
  }

  /** Throws what the listener threw. */
  rethrow(): void {
    if (this.#failure) throw this.#failure.error;
  }
}
