// This worker's line to the addon. Start-up is written once, as steps, and run blocking or not.
import { createRequire } from 'node:module';
import type { Addon, BackgroundCalls, BlockingCalls, Explain, SlowCalls } from './addon.js';
import { parameters } from './kernels/index.js';

interface SlowCall {
  readonly name: keyof SlowCalls;
  readonly args: unknown[];
}

export type Steps<Result> = Generator<SlowCall, Result, unknown>;

/** One step, for `yield*`. */
export function* slow<Name extends keyof SlowCalls>(
  name: Name,
  ...args: Parameters<SlowCalls[Name]>
): Steps<ReturnType<SlowCalls[Name]>> {
  return (yield { name, args }) as ReturnType<SlowCalls[Name]>;
}

interface Settlers {
  resolve(result: unknown): void;
  reject(error: Error): void;
}

const sessions: Session[] = [];

export class Session {
  readonly now: BlockingCalls;
  readonly #later: ReturnType<Addon['createSession']>['later'];
  readonly #pending = new Map<number, Settlers>();
  #lastTicket = 0;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(addonPath: string, explain: Explain) {
    const addon: Addon = createRequire(import.meta.url)(addonPath);
    const { now, later } = addon.createSession(parameters, explain, (ticket, error, result) => {
      const settlers = this.#pending.get(ticket);
      this.#pending.delete(ticket);
      if (error) settlers?.reject(error);
      else settlers?.resolve(result);
    });
    this.now = now;
    this.#later = later;
    // process.exit() runs no cleanup hook, yet it tears the driver down under our threads.
    if (sessions.push(this) === 1) process.on('exit', stopThreads);
  }

  later<Name extends keyof BackgroundCalls>(
    name: Name,
    ...args: Parameters<BackgroundCalls[Name]>
  ): Promise<ReturnType<BackgroundCalls[Name]>> {
    return this.#start(name, args) as Promise<ReturnType<BackgroundCalls[Name]>>;
  }

  runNow<Result>(steps: Steps<Result>): Result {
    let step = steps.next();
    while (!step.done) {
      let result: unknown;
      try {
        result = Reflect.apply(this.now[step.value.name], undefined, step.value.args);
      } catch (error) {
        step = steps.throw(error);
        continue;
      }
      step = steps.next(result);
    }
    return step.value;
  }

  async runLater<Result>(steps: Steps<Result>): Promise<Result> {
    let step = steps.next();
    while (!step.done) {
      step = await this.#start(step.value.name, step.value.args).then(
        (result) => steps.next(result),
        (error) => steps.throw(error),
      );
    }
    return step.value;
  }

  /** `runLater`, once all the steps that came here earlier have ended. */
  runInTurn<Result>(steps: Steps<Result>): Promise<Result> {
    const result = this.#lastTurn.then(() => this.runLater(steps));
    this.#lastTurn = result.catch(() => {});
    return result;
  }

  #start(name: keyof BackgroundCalls, args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const ticket = ++this.#lastTicket;
      this.#later[name](ticket, ...args);
      this.#pending.set(ticket, { resolve, reject });
    });
  }
}

function stopThreads(): void {
  for (const session of sessions) session.now.stopThreads();
}
