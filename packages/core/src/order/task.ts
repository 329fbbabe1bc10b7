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
  /** Dropped at the end, so that a finished task keeps nothing else alive. */
  #steps: Steps<T> | undefined;
  /** Undefined once the task has ended. */
  #waitingOn: Wait;
  #turn = 0;
  #value: T | undefined;
  #failure: Failure;
  /** The turn for which something has been set up to resume it. */
  #drivenTurn = -1;
  /** Tasks tell each other directly: a promise for each wait would be most of a transfer's garbage. */
  #waiters: Task[] | undefined;
  #promise: Promise<void> | undefined;
  #settle: (() => void) | undefined;
  /** Tasks whose wait for another is over. They resume one by one, however long the chain. */
  static readonly #woken: Task[] = [];
  static #waking = false;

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
    this.#promise ??= new Promise((resolve, reject) => {
      this.#settle = () => (this.#failure ? reject(this.#failure.error) : resolve());
      if (this.ended) this.#settle();
      else this.#drive();
    });
    return this.#promise;
  }

  /** Has the event loop resume this task, and whichever tasks it is waiting for. */
  #drive(): void {
    for (let task: Task = this; task.#waitingOn && task.#drivenTurn !== task.#turn; ) {
      const pending = task.#waitingOn;
      task.#drivenTurn = task.#turn;
      if (pending instanceof Task) {
        pending.#waiters ??= [];
        pending.#waiters.push(task);
        if (pending.ended) pending.#wakeWaiters();
        task = pending;
      } else task.#resumeAfter(pending);
    }
  }

  #resumeAfter(pending: Pending | PromiseOnly): void {
    const turn = this.#turn;
    const resume = (failure: Failure) => {
      Task.#waking = true;
      // A blocking call may have moved it on meanwhile.
      if (turn === this.#turn) this.#resume(failure);
      this.#drive();
      Task.#resumeWoken();
    };
    pending.promise().then(
      () => resume(undefined),
      (error) => resume({ error }),
    );
  }

  #wakeWaiters(): void {
    if (!this.#waiters) return;
    if (!Task.#waking && Task.#woken.length === 0) queueMicrotask(Task.#resumeWoken);
    for (const waiter of this.#waiters) Task.#woken.push(waiter);
    this.#waiters = undefined;
  }

  static #resumeWoken(): void {
    Task.#waking = true;
    for (const task of Task.#woken) {
      const pending = task.#waitingOn;
      if (pending instanceof Task && pending.ended) task.#resume(pending.#failure);
      task.#drive();
    }
    Task.#woken.length = 0;
    Task.#waking = false;
  }

  #resume(outcome: Failure): void {
    const steps = this.#steps as Steps<T>;
    this.#turn++;
    this.#waitingOn = undefined;
    try {
      for (let failure = outcome; ; ) {
        const step = failure ? steps.throw(failure.error) : steps.next();
        if (step.done) {
          this.#value = step.value;
          break;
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
    this.#steps = undefined;
    this.#settle?.();
    this.#wakeWaiters();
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

export function* waitForEach(all: readonly Wait[]): Steps {
  for (const pending of all) yield pending;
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

/** Yield this for each item of a long list, or each `count`, so that the event loop gets a turn now and then. */
export const breathe = (index: number, count = 1): Pending | undefined =>
  (index % ITEMS_PER_TURN) + count >= ITEMS_PER_TURN ? NEXT_TURN : undefined;
