/** Our process among the contenders. It speaks ../protocol.ts. */
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import {
  backendReports,
  type Device,
  device,
  empty,
  emptyCache,
  registerBackend,
  synchronize,
  type Tensor,
} from 'tensorferry';
import { simBackend } from 'tensorferry/sim';
import { messageOf } from '../format.js';
import type { Assignment, Greeting, Refusal, Request, Timing } from '../protocol.js';
import { prepareTask, type Task } from './tasks.js';

const DIGEST_CHUNK = 2 ** 20;
const TICK_MS = 1;

export async function serve(deviceName: string): Promise<void> {
  const send = (answer: object) => console.log(JSON.stringify(answer));
  try {
    if (deviceName.startsWith('sim')) registerBackend(simBackend());
    const session = new Session(device(deviceName));
    send(await session.greeting());
    for await (const line of createInterface(process.stdin)) {
      send(await session.answer(JSON.parse(line)));
    }
  } catch (error) {
    send({ refused: 'failed', reason: messageOf(error) } satisfies Refusal);
  }
}

class Session {
  readonly #device: Device;
  readonly #resident: number;
  readonly #owners: Disposable[] = [];
  #current?: { assignment: Assignment; task: Task };
  #window?: Tensor<'uint8'>;

  constructor(device: Device) {
    this.#device = device;
    empty([1], { device }).dispose(); // Starts the driver.
    this.#resident = process.memoryUsage.rss();
  }

  async greeting(): Promise<Greeting> {
    const types = ['cpu', this.#device.type];
    const reports = (await backendReports()).filter(({ type }) => types.includes(type));
    const facts = reports.map(
      ({ type, devices, notes }) => `${type}: ${[...devices, ...notes].join('; ')}`,
    );
    return { about: [`Node ${process.versions.node}`, ...facts], device: String(this.#device) };
  }

  async answer(request: Request): Promise<object> {
    if (request.request === 'prepare') return this.#prepare(request);
    if (!this.#current) throw new Error(`${request.request}: no workload is prepared`);
    const { assignment, task } = this.#current;
    if (request.request === 'time') return this.#time(task, request.calls, assignment.async);
    return { outputs: await this.#finish(task, assignment.operation.kind !== 'allocate') };
  }

  async #prepare(assignment: Assignment): Promise<object> {
    const own = <Owner extends Disposable>(owner: Owner) => {
      this.#owners.push(owner);
      return owner;
    };
    const task = await prepareTask(assignment, { device: this.#device, own });
    this.#current = { assignment, task };
    return {};
  }

  async #time({ call }: Task, calls: number, async: boolean): Promise<Timing> {
    synchronize(this.#device);
    const stopWatching = async ? watchStalls() : undefined;
    const start = performance.now();
    if (async) for (let left = calls; left > 0; left--) await call();
    else repeat(call, calls);
    const stalls = stopWatching?.();
    synchronize(this.#device);
    const seconds = (performance.now() - start) / 1000;
    return { seconds, addedBytes: process.resourceUsage().maxRSS * 1024 - this.#resident, stalls };
  }

  async #finish(task: Task, hasValues: boolean): Promise<string[]> {
    const lines = Array.from(await task.outputs(), ([name, tensor]) => {
      const layout = tensor.isContiguous() ? 'row-major' : 'strided';
      const digest = hasValues ? this.#digest(tensor) : 0;
      return `${name} ${tensor.dtype} ${tensor.shape.join('x')} ${layout} ${digest}`;
    });
    for (const owner of this.#owners.splice(0)) owner[Symbol.dispose]();
    emptyCache(this.#device);
    emptyCache('cpu');
    await rest();
    return lines;
  }

  /** Reads through one small window, because touching new pages costs more than the copy. */
  #digest(tensor: Tensor): number {
    this.#window ??= empty([16 * DIGEST_CHUNK], { dtype: 'uint8' });
    using packed = tensor.reshape([tensor.numel]);
    const bytes = packed.bitcast('uint8');
    const crcs: number[] = [];
    for (let start = 0; start < bytes.numel; start += this.#window.numel) {
      const length = Math.min(this.#window.numel, bytes.numel - start);
      const window = this.#window.narrow(0, 0, length);
      const data = window.copyFrom(bytes.narrow(0, start, length)).data();
      for (let at = 0; at < length; at += DIGEST_CHUNK) {
        crcs.push(crc32(data.subarray(at, at + DIGEST_CHUNK)));
      }
    }
    return crc32(Uint32Array.from(crcs));
  }
}

/** A function of its own, which the compiler optimises as it would a user's loop. */
function repeat(call: () => unknown, calls: number): void {
  for (let left = calls; left > 0; left--) call();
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
  const timer = setInterval(tick, TICK_MS);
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
