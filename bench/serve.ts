/** The process of a contender that is written in JavaScript. It speaks protocol.ts. */
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import {
  type Assignment,
  type Greeting,
  type Request,
  refusalFor,
  type Timing,
} from './protocol.js';

export interface Library {
  greeting: Greeting;
  prepare(assignment: Assignment): Task | Promise<Task>;
  /** Returns a promise only if the device cannot be waited for without one. */
  synchronize?(): unknown;
  /** Frees all that the last task made. */
  release?(): void;
}

export interface Task {
  /** Returns a promise if the assignment is async. */
  call(): unknown;
  /** Whether it does so for any assignment. */
  async?: boolean;
  /** Describes what the last call made. */
  outputs?(): string[] | Promise<string[]>;
  /** Repeated for as long as the calls are timed. */
  background?(): Promise<unknown>;
  /** In milliseconds, for calls that time themselves. */
  clock?(): number;
}

const DIGEST_CHUNK = 2 ** 20;
const TICK_MS = 1;

export async function serve(open: () => Promise<Library>): Promise<void> {
  const send = (answer: object) => console.log(JSON.stringify(answer));
  const library = await open().catch((error) => send(refusalFor(error)));
  if (!library) return;
  const session = new Session(library);
  send(library.greeting);
  for await (const line of createInterface(process.stdin)) {
    send(await session.answer(JSON.parse(line)).catch(refusalFor));
  }
}

/** One line of `finish`. Each piece but the last must be a whole number of MiB. */
export async function describe(
  facts: { name: string; dtype: string; shape: readonly number[]; rowMajor: boolean },
  pieces: Iterable<ArrayBufferView> | AsyncIterable<ArrayBufferView>,
): Promise<string> {
  const crcs: number[] = [];
  for await (const { buffer, byteOffset, byteLength } of pieces) {
    const bytes = new Uint8Array(buffer, byteOffset, byteLength);
    for (let at = 0; at < byteLength; at += DIGEST_CHUNK) {
      crcs.push(crc32(bytes.subarray(at, at + DIGEST_CHUNK)));
    }
  }
  const layout = facts.rowMajor ? 'row-major' : 'strided';
  const digest = crc32(Uint32Array.from(crcs));
  return `${facts.name} ${facts.dtype} ${facts.shape.join('x')} ${layout} ${digest}`;
}

class Session {
  readonly #resident = process.memoryUsage.rss();
  #task?: Task;

  constructor(readonly library: Library) {}

  async answer(request: Request): Promise<object> {
    switch (request.request) {
      case 'prepare':
        // A task that was refused half way is never finished.
        this.#release();
        this.#task = { async: request.async, ...(await this.library.prepare(request)) };
        return {};
      case 'time':
        return this.#time(request.calls);
      case 'rest':
        await rest();
        return {};
      case 'finish': {
        const outputs = (request.describe && (await this.#task?.outputs?.())) || [];
        this.#release();
        return { outputs };
      }
    }
  }

  #release(): void {
    this.#task = undefined;
    this.library.release?.();
  }

  async #time(calls: number): Promise<Timing> {
    if (!this.#task) throw new Error('time: no workload is prepared');
    const { call, async, background, clock = () => performance.now() } = this.#task;
    await this.library.synchronize?.();
    const stopBackground = background && keepRunning(background);
    const stopWatching = async ? watchStalls() : undefined;
    const start = clock();
    if (async) for (let left = calls; left > 0; left--) await call();
    else repeat(call, calls);
    const stalls = stopWatching?.();
    if (!background) await this.library.synchronize?.();
    const seconds = (clock() - start) / 1000;
    await stopBackground?.();
    return { seconds, addedBytes: process.resourceUsage().maxRSS * 1024 - this.#resident, stalls };
  }
}

/** A function of its own, which the compiler optimises as it would a user's loop. */
function repeat(call: () => unknown, calls: number): void {
  for (let left = calls; left > 0; left--) call();
}

/** Returns the way to stop. */
function keepRunning(work: () => Promise<unknown>): () => Promise<void> {
  let running = true;
  const loop = (async () => {
    while (running) await work();
  })();
  return () => {
    running = false;
    return loop;
  };
}

/** Returns the way to stop, which gives how many seconds late each tick of a timer was. */
function watchStalls(): () => number[] {
  const stalls: number[] = [];
  let last = performance.now();
  const tick = () => {
    const now = performance.now();
    stalls.push(Math.max(0, now - last - TICK_MS) / 1000);
    last = now;
  };
  const timer = setInterval(tick, TICK_MS).unref();
  return () => {
    clearInterval(timer);
    tick();
    return stalls;
  };
}

/** Waits until freed memory is unmapped and the pool's threads sleep. */
async function rest(): Promise<void> {
  for (let tries = 0; tries < 100; tries++) {
    const before = process.cpuUsage();
    await sleep(10);
    const { user, system } = process.cpuUsage(before);
    if (user + system < 2000) return;
  }
}
