// Note [Backlog]
// A missing wait shows only if the earlier work is still queued when the later work runs. So the
// earlier stream is first given milliseconds of other work, and the later one is drained first.
import {
  createStream,
  type Device,
  type Stream,
  scope,
  synchronizeAsync,
  type Tensor,
  withStream,
} from '@tensorferry/core';
import { during } from './check.js';
import { ensureBytes } from './elements.js';
import type { Mode } from './mode.js';
import { MiB, type Rig } from './rig.js';

export const NBYTES = 4096;
const BACKLOG_MS = 3;
const LARGEST_BALLAST = 32 * MiB;
/** Drivers block the caller once about a thousand calls are queued. */
const MOST_COPIES = 256;

/** Two streams, and the bytes and calls of one attempt to make them race. */
export class Race {
  readonly rig: Rig;
  readonly mode: Mode;
  /** Has the backlog, and is called first. */
  readonly slow: Stream;
  readonly fast: Stream;
  readonly #backlog: Backlog;
  readonly #calls: Promise<unknown>[] = [];

  constructor(rig: Rig, mode: Mode, backlog: Backlog, fastDevice: Device) {
    this.rig = rig;
    this.mode = mode;
    this.#backlog = backlog;
    this.slow = createStream(rig.device);
    this.fast = createStream(fastDevice);
  }

  /** A tensor on the stream's device, whose upload is over, and its bytes. */
  async tensorFor({ device }: Stream, nbytes = NBYTES): Promise<[Tensor, Uint8Array]> {
    const bytes = this.rig.noise(nbytes);
    const tensor = await this.rig.upload(bytes, device);
    await synchronizeAsync(device);
    return [tensor, bytes];
  }

  /** Calls a copy on the slow stream, behind a backlog. Its promise is for the copy alone. */
  copyLate(dst: Tensor, src: Tensor): Promise<unknown> {
    this.#call(this.slow, () => this.#backlog.queue(this.mode));
    return this.#call(this.slow, () => this.mode.copy(dst, src));
  }

  copyAtOnce(dst: Tensor, src: Tensor): void {
    this.#call(this.fast, () => this.mode.copy(dst, src));
  }

  /** Reads on the fast stream, and then lets all the work finish. */
  async expect(what: string, tensor: Tensor, bytes: Uint8Array): Promise<void> {
    const seen = await withStream(this.fast, () => this.mode.read(tensor));
    await this.finish();
    ensureBytes(what, seen, bytes);
  }

  async finish(): Promise<void> {
    await this.mode.finish(this.fast);
    await Promise.all(this.#calls);
    await this.mode.finish(this.slow);
  }

  #call(stream: Stream, call: () => Promise<unknown>): Promise<unknown> {
    const promise = withStream(stream, call);
    // A failure is met in `finish`, which may be some turns away.
    promise.catch(() => {});
    this.#calls.push(promise);
    return promise;
  }
}

/** Copies that keep a device busy. How many it takes depends on the device, so it is measured. */
export class Backlog {
  readonly #halves: readonly Tensor[];
  #nbytes = MiB;
  #copies = 1;

  private constructor(rig: Rig) {
    this.#halves = [rig.blank(LARGEST_BALLAST), rig.blank(LARGEST_BALLAST)];
  }

  static async measure(rig: Rig): Promise<Backlog> {
    const backlog = new Backlog(rig);
    const time = async () => {
      const started = performance.now();
      await backlog.queue(rig.mode);
      await synchronizeAsync(rig.device);
      return performance.now() - started;
    };
    const queues = rig.backend?.guard.streams !== undefined;
    // The faster of two runs, since the first may pay for pages and kernels.
    while (queues && backlog.#copies < MOST_COPIES) {
      if (Math.min(await time(), await time()) >= BACKLOG_MS) break;
      if (backlog.#nbytes < LARGEST_BALLAST) backlog.#nbytes *= 2;
      else backlog.#copies *= 2;
    }
    return backlog;
  }

  queue(mode: Mode): Promise<unknown> {
    const [dst, src] = this.#halves.map((half) => half.narrow(0, 0, this.#nbytes));
    return Promise.all(Array.from({ length: this.#copies }, () => mode.copy(dst, src)));
  }
}

export type Scenario = (race: Race) => Promise<void>;

export async function attempt(
  rig: Rig,
  scenario: Scenario,
  fastDevice = rig.device,
): Promise<void> {
  const backlog = await Backlog.measure(rig);
  await rig.inEachMode(async (mode) => {
    for (let round = 0; round < 1 + rig.cases(1); round++) {
      await during(
        () => `with a busy stream on ${rig.device} and an idle one on ${fastDevice}`,
        () => scope(() => scenario(new Race(rig, mode, backlog, fastDevice))),
      );
    }
  });
}
