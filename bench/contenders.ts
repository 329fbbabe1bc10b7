import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { type Command, Runner } from './runner.js';
import type { Workload } from './workload.js';

export const PEERS = { torch: 'PyTorch', numpy: 'NumPy', cupy: 'CuPy', jax: 'JAX' };
export type PeerName = keyof typeof PEERS;

interface Settings {
  device: string;
  threads: number;
  timeout: number;
}

/** A library and its processes: one for the warm workloads, and a fresh one for each other. */
export class Contender {
  #shared?: Runner;
  readonly #fresh: Runner[] = [];

  constructor(
    readonly label: string,
    readonly command: Command,
    readonly takesCheckpoints = true,
  ) {}

  /** The process for warm workloads, replaced if it has ended. */
  get shared(): Runner {
    if (!this.#shared?.alive) this.#shared = new Runner(this.command);
    return this.#shared;
  }

  /** Importing a peer takes seconds, so processes start together, before anything is timed. */
  async start(workloads: Workload[]): Promise<string[]> {
    for (const workload of workloads) {
      if (this.needsFresh(workload)) this.#fresh.push(new Runner(this.command));
    }
    const runners = [this.shared, ...this.#fresh];
    const [{ about }] = await Promise.all(runners.map((runner) => runner.greeting));
    return about;
  }

  /** No process is started only to decline. */
  needsFresh({ measure, operation }: Workload): boolean {
    return measure !== 'warm' && (this.takesCheckpoints || !('checkpoint' in operation));
  }

  takeFresh(): Runner {
    return this.#fresh.pop() ?? new Runner(this.command);
  }

  async stop(): Promise<void> {
    await Promise.all([this.#shared, ...this.#fresh].map((runner) => runner?.stop()));
  }
}

export function ourselves({ device, threads, timeout }: Settings): Contender {
  const args = [process.argv[1], '--serve', '--device', device];
  // Given every core, tensorferry chooses how many to use, as it does for users.
  const env: Record<string, string> =
    threads === availableParallelism() ? {} : { TENSORFERRY_THREADS: String(threads) };
  return new Contender('tensorferry', { file: process.execPath, args, env, timeout });
}

/** Peers run on the CPU beside a device that they do not have, such as the simulator. */
export function peer(name: PeerName, { device, threads, timeout }: Settings): Contender {
  const theirs = device.startsWith('cuda') ? device : 'cpu';
  const command = {
    file: process.env.TENSORFERRY_PYTHON ?? 'python3',
    args: [resolve('bench/peers/serve.py'), name, theirs, String(threads)],
    env: { XLA_PYTHON_CLIENT_PREALLOCATE: 'false' },
    timeout,
  };
  return new Contender(PEERS[name], command, name === 'torch');
}
