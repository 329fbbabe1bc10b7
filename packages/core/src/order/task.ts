// Every operation is written once, as a generator that yields what it waits for. A task drives it
// by blocking or by promises, and a blocking call can take over a task that promises were driving.
import { setImmediate } from 'node:timers/promises';
import type { Pending } from '../contract/host.js';
import { cannotBlock } from './cannot-block.js';

/** Work that only the event loop can finish, so that no blocking call can wait for it. */
export class PromiseOnly {
  /** What is being waited for, to tell a blocking caller. */
  readonly what: string;
  readonly #promise: Promise<void>;

  constructor(what: string, promise: Promise<void>) {
    this.what = what;
    this.#promise = promise;
    // It may fail before its task comes to wait for it.
    promise.catch(() => {});
  }

  promise(): Promise<void> {
    return this.#promise;
  }
}

export type Wait = Pending | PromiseOnly | undefined;
export type Steps<T = void> = Generator<Wait, T, void>;

type Failure = { readonly error: unknown } | undefined;

export class Task<T = unknown> implements Pending {
  readonly #steps: Steps<T>;
  /** Undefined once the task has ended. */
  #waitingOn: Wait;
  #turn = 0;
  #value: T | undefined;
  #failure: Failure;
  #driving: Promise<void> | undefined;

  /** Runs up to the first wait. */
  constructor(steps: Steps<T>) {
    this.#steps = steps;
    this.#resume(undefined);
  }

  get ended(): boolean {
    return this.#waitingOn === undefined;
  }

  /** The result of a task that has ended. Throws if it failed. */
  result(): T {
    if (this.#failure) throw this.#failure.error;
    return this.#value as T;
  }

  wait(operation = 'wait'): T {
    this.finish(operation);
    return this.result();
  }

  /** Blocks until the task has ended, well or not. If it cannot, it throws and the task goes on. */
  finish(operation: string): void {
    // A stack rather than recursion: a task may be the last of a very long queue.
    const stack: Task[] = [this];
    for (let task = stack.at(-1); task; task = stack.at(-1)) {
      const pending = task.#waitingOn;
      if (!pending) stack.pop();
      else if (pending instanceof Task && !pending.ended) stack.push(pending);
      else if (pending instanceof PromiseOnly) throw cannotBlock(operation, pending.what);
      else task.#resume(failureOf(pending));
    }
  }

  async value(): Promise<T> {
    await this.promise();
    return this.result();
  }

  promise(): Promise<void> {
    this.#driving ??= this.#drive();
    return this.#driving;
  }

  async #drive(): Promise<void> {
    while (this.#waitingOn) {
      const turn = this.#turn;
      let failure: Failure;
      try {
        await this.#waitingOn.promise();
      } catch (error) {
        failure = { error };
      }
      if (turn === this.#turn) this.#resume(failure);
    }
    this.result();
  }

  #resume(outcome: Failure): void {
    this.#turn++;
    this.#waitingOn = undefined;
    try {
      for (let failure = outcome; ; ) {
        const step = failure ? this.#steps.throw(failure.error) : this.#steps.next();
        if (step.done) {
          this.#value = step.value;
          return;
        }
        const pending = step.value;
        if (pending && !(pending instanceof Task && pending.ended)) {
          this.#waitingOn = pending;
          return;
        }
        failure = pending ? pending.#failure : undefined;
      }
    } catch (error) {
      this.#failure = { error };
    }
  }
}

function failureOf(pending: Pending): Failure {
  try {
    pending.wait();
    return undefined;
  } catch (error) {
    return { error };
  }
}

/** Steps that wait for nothing. */
export function* immediately(work: () => void): Steps {
  yield void work();
}

/** Waits for work whose failure is for someone else to report. */
export function* settled(pending: Wait): Steps {
  try {
    yield pending;
  } catch {}
}

/**
 * Work that only spares the event loop. A blocking driver skips it, and its failure is ignored,
 * because the blocking call that follows does the same work and reports for it.
 */
export const headStart = (start: () => Promise<unknown> | undefined): Pending => ({
  wait() {},
  async promise() {
    try {
      await start();
    } catch {}
  },
});

const ITEMS_PER_TURN = 64;
export const NEXT_TURN = headStart(() => setImmediate());

/** Yield this for each item of a long list, so that the event loop gets a turn now and then. */
export const breathe = (index: number): Pending | undefined =>
  index % ITEMS_PER_TURN === ITEMS_PER_TURN - 1 ? NEXT_TURN : undefined;
