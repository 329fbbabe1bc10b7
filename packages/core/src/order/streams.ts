// Streams and events as users see them. Memory is ordered without them: they are for running work
// side by side, and for timing it.
import { inspect } from 'node:util';
import { checkFunction } from '../checks.js';
import type { Pending } from '../contract/host.js';
import { invalid, show } from '../errors.js';
import { currentContext, laneOf, withContext } from '../runtime/context.js';
import type { Device, DeviceLike } from '../runtime/device.js';
import { resolveDevice, STARTING, withDevice } from '../runtime/devices.js';
import { asyncCall, runAsync } from './call.js';
import { type Event, recordingOf } from './events.js';
import { Lane } from './lane.js';
import { type Claim, enqueue, finishEarlier } from './operation.js';
import { immediately, type Steps, type Task } from './task.js';

export class Stream {
  readonly device: Device;
  /** @internal */
  readonly lane: Lane;

  /** @internal */
  constructor(device: Device, lane: Lane) {
    if (!(lane instanceof Lane)) throw invalid('Stream', 'use createStream(device)');
    this.device = device;
    this.lane = lane;
  }

  /** Later work on this stream follows what the event recorded. It does not block. */
  wait(event: Event): void {
    const recording = recordingOf('wait', event);
    this.device.driver?.checkHealth('wait');
    if (recording) unwatched({ reads: [], writes: [this.lane] }, recording.holdBack(this));
  }

  synchronize(): void {
    drain(this.device, [this.lane]);
  }

  async synchronizeAsync(): Promise<void> {
    await drainAsync(this.device, [this.lane]);
  }

  /** @internal */
  [inspect.custom](): string {
    return `Stream(${this.device}, ${this.device.lanes.indexOf(this.lane)})`;
  }
}

/** @internal Follows all that was called so far on the lanes, and holds back nothing called later. */
export const fenceOf = (lanes: readonly Lane[]): Claim => ({
  reads: [],
  writes: [],
  fences: [STARTING, ...lanes],
});

/** @internal For calls that return at once. A late failure reaches only those who wait for the task. */
export function unwatched(claim: Claim, steps: Steps): Task {
  const task = enqueue(claim, steps);
  if (task.ended) task.result();
  else task.promise().catch(() => {});
  return task;
}

function drain(device: Device, lanes: readonly Lane[]): void {
  finishEarlier('synchronize', fenceOf(lanes));
  device.driver?.checkHealth('synchronize');
  for (const lane of lanes) lane.includeOthers().synchronize();
}

async function drainAsync(device: Device, lanes: readonly Lane[]): Promise<void> {
  let ends: (Pending | undefined)[] = [];
  const mark = () => {
    device.driver?.checkHealth('synchronizeAsync');
    ends = lanes.map((lane) => lane.includeOthers().end());
  };
  await runAsync(asyncCall('synchronizeAsync'), fenceOf(lanes), immediately(mark));
  for (const end of ends) await end?.promise();
}

/** One object for each stream, so that `===` compares them. */
const streams = new Map<Lane, Stream>();

function streamOf(device: Device, lane: Lane): Stream {
  let stream = streams.get(lane);
  if (!stream) {
    stream = new Stream(device, lane);
    streams.set(lane, stream);
  }
  return stream;
}

/** @internal */
export function checkStream(operation: string, value: unknown): Stream {
  if (value instanceof Stream) return value;
  throw invalid(operation, `expected a Stream, not ${show(value)}; make one with createStream`);
}

/** A device has 32 streams besides its default one, and hands them out in rotation. */
export function createStream(like: DeviceLike): Stream {
  const device = resolveDevice('createStream', like);
  device.driver?.checkHealth('createStream');
  return streamOf(device, device.nextLane());
}

export function currentStream(like: DeviceLike): Stream {
  const device = resolveDevice('currentStream', like);
  return streamOf(device, laneOf(currentContext(), device));
}

/** Makes a stream and its device the current ones, for `fn` and all that it awaits. */
export function withStream<T>(stream: Stream, fn: () => T): T {
  const { device, lane } = checkStream('withStream', stream);
  checkFunction('withStream', fn);
  const lanes = new Map(currentContext().lanes).set(device, lane);
  return withDevice(device, () => withContext({ lanes }, fn));
}

/** Blocks until every stream of the device is done with all that was called so far. */
export function synchronize(like: DeviceLike): void {
  const device = resolveDevice('synchronize', like);
  drain(device, device.lanes);
}

export async function synchronizeAsync(like: DeviceLike): Promise<void> {
  const device = resolveDevice('synchronizeAsync', like);
  await drainAsync(device, device.lanes);
}
