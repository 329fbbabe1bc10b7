import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { type Command, Runner } from './runner.js';
import { PEERS, type PeerName, type Workload } from './workload.js';

const PYTHON_PEERS: PeerName[] = ['torch', 'numpy', 'cupy', 'jax'];

interface Settings {
  device: string;
  threads: number;
  timeout: number;
}

export const needsFresh = ({ measure }: Workload) => measure === 'first' || measure === 'memory';

/** A library and its processes: one that most workloads share, and a fresh one for each other. */
export class Contender {
  #shared?: Runner;
  readonly #fresh: Runner[] = [];

  constructor(
    readonly label: string,
    readonly command: Command,
  ) {}

  /** Replaced if it has ended. */
  get shared(): Runner {
    if (!this.#shared?.alive) this.#shared = new Runner(this.command);
    return this.#shared;
  }

  /** Importing a peer takes seconds, so processes start together, before anything is timed. */
  async start(workloads: Workload[]): Promise<string[]> {
    this.#fresh.push(...workloads.filter(needsFresh).map(() => new Runner(this.command)));
    const runners = [this.shared, ...this.#fresh];
    const [{ about }] = await Promise.all(runners.map((runner) => runner.greeting));
    return about;
  }

  runnerFor(workload: Workload): Runner {
    return needsFresh(workload) ? (this.#fresh.pop() ?? new Runner(this.command)) : this.shared;
  }

  async stop(): Promise<void> {
    await Promise.all([this.#shared, ...this.#fresh].map((runner) => runner?.stop()));
  }
}

export function ourselves({ device, threads, timeout }: Settings): Contender {
  const env: Record<string, string> = {};
  // Given every core, tensorferry chooses how many to use, as it does for users.
  if (threads !== availableParallelism()) env.TENSORFERRY_THREADS = String(threads);
  if (device.startsWith('webgpu')) {
    env.TENSORFERRY_BACKENDS = resolve('packages/backend-webgpu/dist/index.js');
  }
  return new Contender('tensorferry', { ...served('tensorferry', device), env, timeout });
}

/** Peers run on the CPU beside a device that they do not have, such as the simulator. */
export function peer(name: PeerName, { device, threads, timeout }: Settings): Contender {
  if (!PYTHON_PEERS.includes(name)) {
    return new Contender(PEERS[name], { ...served(name, 'cpu'), timeout });
  }
  const theirs = device.startsWith('cuda') ? device : 'cpu';
  return new Contender(PEERS[name], {
    file: process.env.TENSORFERRY_PYTHON ?? 'python3',
    args: [resolve('bench/peers/serve.py'), name, theirs, String(threads)],
    // OpenMP's threads still spin from one call to the next, but not for 200 ms after each turn.
    env: { XLA_PYTHON_CLIENT_PREALLOCATE: 'false', KMP_BLOCKTIME: '5' },
    timeout,
  });
}

function served(library: string, device: string) {
  return {
    file: process.execPath,
    args: [process.argv[1], '--serve', library, '--device', device],
  };
}
