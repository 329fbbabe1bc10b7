import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { type Greeting, type Refusal, type Requests, Unsupported } from './protocol.js';

export interface Command {
  file: string;
  args: string[];
  env?: Record<string, string>;
  /** Seconds to wait for an answer. Starting, perhaps from a cold disk, gets four times that. */
  timeout: number;
}

/** One process of a contender. It ends by itself when its input closes. */
export class Runner {
  readonly greeting: Promise<Greeting>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;
  readonly #ended: Promise<string>;
  readonly #timeout: number;
  #alive = true;

  constructor({ file, args, env, timeout }: Command) {
    const child = spawn(file, args, { env: { ...process.env, ...env } });
    let lastWords = '';
    child.stderr.on('data', (text) => {
      lastWords = `${lastWords}${text}`.slice(-600);
    });
    // A broken pipe means that the process has ended, which #ended reports with the cause.
    child.stdin.on('error', () => {});
    this.#ended = new Promise((resolve) => {
      child.on('error', (error) => resolve(error.message));
      child.on('close', (code, signal) => resolve(`ended with ${signal ?? code} ${lastWords}`));
    });
    this.#child = child;
    this.#timeout = timeout;
    this.#lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    this.greeting = this.#answer(4 * timeout);
  }

  get alive(): boolean {
    return this.#alive;
  }

  async ask<Name extends keyof Requests>(
    request: Name,
    body: Parameters<Requests[Name]>[0],
  ): Promise<ReturnType<Requests[Name]>> {
    await this.greeting;
    this.#child.stdin.write(`${JSON.stringify({ request, ...body })}\n`);
    return this.#answer(this.#timeout);
  }

  /** Resolves once the process is gone, so that its teardown falls in nobody's turn. */
  async stop(): Promise<void> {
    this.#alive = false;
    this.#child.kill('SIGKILL');
    await this.#ended;
  }

  async #answer<Answer extends object>(timeout: number): Promise<Answer> {
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      void this.stop();
    }, timeout * 1000);
    const line = await this.#lines.next();
    clearTimeout(timer);
    if (line.done) {
      this.#alive = false;
      throw new Error(timedOut ? `no answer in ${timeout} s` : await this.#ended);
    }
    const answer: Answer | Refusal = JSON.parse(line.value);
    if (!('refused' in answer)) return answer;
    throw new (answer.refused === 'unsupported' ? Unsupported : Error)(answer.reason);
  }
}
