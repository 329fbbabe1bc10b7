// What tickets, DLPack and IPC have in common, on the way out and on the way in.

import type { Pending } from '../contract/host.js';
import type { Interop } from '../contract/interop.js';
import type { Hold } from '../contract/sharing.js';
import { checkHasData, checkIntact, checkStillFits, type Region } from '../copy/region.js';
import { type DType, dtypeWidth } from '../dtype.js';
import { FerryError, invalid, show } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { type ForeignBytes, ForeignMemory } from '../memory/foreign.js';
import { endOfWork } from '../memory/idle.js';
import { type Call, claimOf, runAsync, runBlocking } from '../order/call.js';
import type { Claim } from '../order/operation.js';
import type { Steps } from '../order/task.js';
import { Timeline } from '../order/timeline.js';
import { currentContext, laneOf } from '../runtime/context.js';
import type { Device } from '../runtime/device.js';
import type { Driver } from '../runtime/driver.js';
import { Storage } from '../tensor/storage.js';
import { checkTensor, Tensor } from '../tensor/tensor.js';

/** How a region goes to someone else, once every earlier call on it has been submitted. */
export interface Handover<T> {
  readonly region: Region;
  /** What to wait for on the host first. By default, the end of the memory's device work. */
  wait?(): Pending | undefined;
  give(): T;
}

export function outgoing(operation: string, tensor: Tensor): Region {
  const region = checkTensor(operation, tensor).region(operation);
  checkHasData(operation, region.memory);
  return region;
}

export function handOver<T>(call: Call, handover: Handover<T>): T {
  const results: T[] = [];
  runBlocking(call, claimFor(call, handover), handoverSteps(call, handover, results));
  return results[0];
}

export async function handOverAsync<T>(call: Call, handover: Handover<T>): Promise<T> {
  const results: T[] = [];
  await runAsync(call, claimFor(call, handover), handoverSteps(call, handover, results));
  return results[0];
}

/** It queues as a write of the whole storage, since the other side may write any of it. */
const claimFor = ({ context }: Call, { region }: Handover<unknown>): Claim =>
  claimOf(context, [region.memory], []);

function* handoverSteps<T>(call: Call, handover: Handover<T>, results: T[]): Steps {
  const { region } = handover;
  const { memory } = region;
  checkStillFits(call, region, dtypeWidth(region.dtype));
  // The other side would not know of a failed write.
  checkIntact({ memory, layout: Layout.rowMajor([memory.nbytes]), dtype: 'uint8' });
  yield handover.wait ? handover.wait() : endOfWork(memory);
  memory.check(call.operation);
  results.push(handover.give());
}

/** A part of a device's interop support, with its driver. `way` is what to do without it. */
export function support<Part>(
  operation: string,
  device: Device,
  pick: (interop: Interop) => Part | undefined,
  way = "move the tensor to 'cpu' first",
): { driver: Driver; interop: Interop; part: Part } {
  const { driver } = device;
  const interop = driver?.backend.interop;
  const part = interop && pick(interop);
  if (driver && interop && part) return { driver, interop, part };
  throw new FerryError('UNSUPPORTED', `${operation}: ${device} does not support it; ${way}`);
}

/**
 * A new owner of bytes from outside. Work on it follows all that is now on the current stream.
 * `takeHold` comes after all that can fail, so that a call which throws has taken nothing over.
 */
export function incoming<D extends DType>(
  operation: string,
  bytes: Omit<ForeignBytes, 'hold'>,
  layout: Layout,
  dtype: D,
  takeHold?: () => Hold,
): Tensor<D> {
  const context = currentContext();
  const { device, address = 0 } = bytes;
  const segment = bytes.segment ?? device.driver?.backend.interop?.segmentAt(device.index, address);
  const arrival = new Timeline();
  if (device.driver && !bytes.counted) {
    laneOf(context, device).submit(operation, arrival, undefined, () => {});
  }
  const memory = new ForeignMemory({ ...bytes, segment, ...(takeHold && { hold: takeHold() }) });
  memory.timeline?.include(arrival);
  return new Tensor(new Storage(memory), layout, dtype).own(context.scope);
}

export function checkPointer(operation: string, name: string, pointer: unknown): number {
  const valid = typeof pointer === 'bigint' && pointer >= 0 && pointer <= Number.MAX_SAFE_INTEGER;
  if (valid) return Number(pointer);
  throw invalid(operation, `${name} must be an address as a bigint, not ${show(pointer)}`);
}
