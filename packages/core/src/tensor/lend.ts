// Lending memory to code that does its own work on it, under the same ordering as a copy.
import { isPromise } from 'node:util/types';
import { checkFunction, listOf } from '../checks.js';
import { checkHasData, checkIntact, checkStillFits, type Region } from '../copy/region.js';
import { spanOf, trackOf } from '../copy/span.js';
import { dtypeWidth } from '../dtype.js';
import { invalid, show } from '../errors.js';
import type { Memory } from '../memory/memory.js';
import {
  asyncCall,
  blockingCall,
  type Call,
  claimOf,
  runBlocking,
  runUserCode,
} from '../order/call.js';
import { immediately } from '../order/task.js';
import { allOf } from '../order/timeline.js';
import { laneOf } from '../runtime/context.js';
import { CPU, type Device } from '../runtime/device.js';
import { checkTensor, type Tensor } from './tensor.js';

export type Access = 'read' | 'write';

/** Where index 0 of a tensor lies. It is valid only for work queued during the loan. */
export interface Loan {
  /** The backend's own segment; undefined for borrowed host memory and for an empty storage. */
  readonly segment: unknown;
  /** In bytes, from the start of the segment. */
  readonly offset: number;
  /** The backend's own stream, on which the work must be queued. */
  readonly stream: unknown;
  /** The address of index 0, for a native library. Undefined on a device that has no addresses. */
  readonly pointer: bigint | undefined;
  /** The stream, for a native library. Undefined on the CPU too. */
  readonly streamPointer: bigint | undefined;
}

export type LoanRequest = readonly [tensor: Tensor, access: Access];

/** @internal */
export function checkUse(operation: string, memory: Memory, access: Access): void {
  if (access !== 'read' && access !== 'write') {
    throw invalid(operation, `access must be 'read' or 'write', not ${show(access)}`);
  }
  checkHasData(operation, memory);
  if (access === 'write') memory.checkWritable(operation);
}

/** @internal */
export function withSegment<T>(tensor: Tensor, access: Access, fn: (loan: Loan) => T): T {
  checkFunction('withSegment', fn);
  return lendNow('withSegment', [[tensor, access]], ([loan]) => fn(loan));
}

/** @internal */
export async function withSegmentAsync<T>(
  tensor: Tensor,
  access: Access,
  fn: (loan: Loan) => T,
): Promise<T> {
  checkFunction('withSegmentAsync', fn);
  return lendLater('withSegmentAsync', [[tensor, access]], ([loan]) => fn(loan));
}

/** `Tensor.withSegment` for several tensors of one device. `fn` gets a loan for each, in order. */
export const withSegments = <T>(requests: Iterable<LoanRequest>, fn: (loans: Loan[]) => T): T =>
  lendNow('withSegments', requests, fn);

export const withSegmentsAsync = <T>(
  requests: Iterable<LoanRequest>,
  fn: (loans: Loan[]) => T,
): Promise<T> => lendLater('withSegmentsAsync', requests, fn);

function lendNow<T>(name: string, requests: Iterable<LoanRequest>, fn: (loans: Loan[]) => T): T {
  const call = blockingCall(name);
  const { claim, use } = prepare(call, requests, fn);
  let result: T | undefined;
  const steps = immediately(() => {
    result = use();
  });
  runBlocking(call, claim, steps);
  return result as T;
}

async function lendLater<T>(
  name: string,
  requests: Iterable<LoanRequest>,
  fn: (loans: Loan[]) => T,
): Promise<T> {
  const call = asyncCall(name);
  const { claim, use } = prepare(call, requests, fn);
  return runUserCode(call, claim, use);
}

function prepare<T>(call: Call, requests: Iterable<LoanRequest>, fn: (loans: Loan[]) => T) {
  const { operation, context } = call;
  checkFunction(operation, fn);
  const [writes, reads]: Region[][] = [[], []];
  const regions = listOf(operation, requests).map((request) => {
    if (!Array.isArray(request)) throw invalid(operation, "expected pairs such as [x, 'read']");
    const region = checkTensor(operation, request[0]).region(operation);
    checkUse(operation, region.memory, request[1]);
    (request[1] === 'write' ? writes : reads).push(region);
    return region;
  });
  const device = commonDevice(operation, regions);
  const lane = device.driver && laneOf(context, device);
  const noteUse = () =>
    lane?.submit(operation, allOf(writes.map(trackOf)), allOf(reads.map(trackOf)), (own) => own);
  const use = (): T => {
    for (const region of regions) {
      checkStillFits(call, region, dtypeWidth(region.dtype));
      checkIntact(region);
    }
    // Noted before and after: the first time queues the waits, and the second covers the work.
    const stream = noteUse();
    const loans = regions.map((region) => loanOf(region, stream));
    const leave = enter(operation, device);
    for (const { memory } of regions) memory.outsiders++;
    try {
      return checkQueued(operation, fn(loans));
    } finally {
      for (const { memory } of regions) memory.outsiders--;
      leave?.();
      noteUse();
    }
  };
  return { claim: claimOf(context, writes.map(spanOf), reads.map(spanOf)), use };
}

function commonDevice(operation: string, regions: readonly Region[]): Device {
  const [device = CPU, other] = new Set(regions.map(({ memory }) => memory.device));
  if (!other) return device;
  throw invalid(
    operation,
    `the tensors are on ${device} and ${other}; nest a loan for each device`,
  );
}

function loanOf({ memory, layout, dtype }: Region, stream: unknown): Loan {
  const { block, pointer, device } = memory;
  const start = layout.offset * dtypeWidth(dtype);
  const placed = block || (device !== CPU && memory.borrowed);
  const { segment, offset } = placed ? memory.place(start) : { segment: undefined, offset: start };
  const interop = device.driver?.backend.interop;
  return {
    segment,
    offset,
    stream,
    pointer: pointer === undefined ? undefined : BigInt(pointer + start),
    streamPointer: interop && BigInt(interop.streamAddress(stream)),
  };
}

const enter = (operation: string, { driver }: Device): (() => void) | undefined =>
  driver?.call(operation, () => driver.backend.interop?.enter(driver.index));

function checkQueued<T>(operation: string, result: T): T {
  if (!isPromise(result)) return result;
  result.catch(() => {});
  throw invalid(operation, 'the function must queue its work before it returns, and not be async');
}
