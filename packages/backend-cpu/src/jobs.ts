import type { Pending } from '@tensorferry/core';
import type { Native } from './native.js';

/** Turns the non-zero result of `Native.wait` into an error. */
export type Explain = (status: number) => Error;

/** The jobs of one host that have a promise, which keep the process alive. */
export class Jobs {
  readonly #promised = new Map<number, Job>();

  constructor(readonly native: Native) {}

  /** Only jobs that can fail need `explain`. */
  track(id: number, explain?: Explain): Pending {
    return new Job(this, id, explain);
  }

  /** Some of them may have been finished by a blocking wait in the meantime. */
  onDone(ids: number[]): void {
    for (const id of ids) this.#promised.get(id)?.finish();
  }

  promise(id: number, job: Job): void {
    if (this.#promised.size === 0) this.native.keepAlive(true);
    this.#promised.set(id, job);
    this.native.detach(id);
  }

  wait(id: number): number {
    if (this.#promised.delete(id) && this.#promised.size === 0) this.native.keepAlive(false);
    return this.native.wait(id);
  }
}

class Job implements Pending {
  readonly #jobs: Jobs;
  readonly #id: number;
  readonly #explain: Explain | undefined;
  #finished = false;
  #error: Error | undefined;
  #promise: Promise<void> | undefined;
  #settle: (() => void) | undefined;

  constructor(jobs: Jobs, id: number, explain: Explain | undefined) {
    this.#jobs = jobs;
    this.#id = id;
    this.#explain = explain;
  }

  wait(): void {
    this.finish();
    if (this.#error === undefined) return;
    // The caller has the error now, so a promise that it has stopped watching must not raise it.
    this.#promise?.catch(() => {});
    throw this.#error;
  }

  promise(): Promise<void> {
    this.#promise ??= new Promise((resolve, reject) => {
      this.#settle = () => (this.#error ? reject(this.#error) : resolve());
      if (this.#finished) this.#settle();
      else this.#jobs.promise(this.#id, this);
    });
    return this.#promise;
  }

  finish(): void {
    if (this.#finished) return;
    this.#finished = true;
    const status = this.#jobs.wait(this.#id);
    if (status !== 0) this.#error = this.#explain?.(status);
    this.#settle?.();
  }
}
