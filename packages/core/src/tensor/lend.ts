// Lending memory to code that does its own work on it, under the same ordering as a copy.
import { isPromise } from 'node:util/types';
import { checkFunction } from '../checks.js';
import { checkHasData, checkIntact, type Region } from '../copy/region.js';
import { dtypeWidth } from '../dtype.js';
import { invalid, show } from '../errors.js';
import { asyncCall, blockingCall, type Call, claimOf } from '../order/call.js';
import { type Claim, enqueue, finishEarlier } from '../order/operation.js';
import { PromiseOnly, type Steps } from '../order/task.js';
import { laneOf, withContext } from '../runtime/context.js';
import type { Tensor } from './tensor.js';

export type Access = 'read' | 'write';

/** Where index 0 of a tensor lies. It is valid only for work queued during the loan. */
export interface Loan {
  /** The backend's own segment; undefined for borrowed host memory and for an empty storage. */
  readonly segment: unknown;
  /** In bytes, from the start of the segment. */
  readonly offset: number;
  /** The backend's own stream, on which the work must be queued. */
  readonly stream: unknown;
}

/** @internal */
export function checkAccess(operation: string, access: Access, fn: unknown): void {
  if (access !== 'read' && access !== 'write') {
    throw invalid(operation, `access must be 'read' or 'write', not ${show(access)}`);
  }
  checkFunction(operation, fn);
}

/**
 * @internal Runs user code when the claim's turn comes, and keeps the turn until it settles. It runs
 * from the event loop, since a blocking call may be what ends the earlier operations.
 */
export async function inTurn<T>(call: Call, claim: Claim, use: () => T): Promise<Awaited<T>> {
  let result: Awaited<T> | undefined;
  function* steps(): Steps {
    const using = Promise.resolve().then(async () => {
      result = await withContext(call.context, use);
    });
    yield new PromiseOnly(`an unfinished ${call.operation}`, using);
  }
  await enqueue(claim, steps()).promise();
  return result as Awaited<T>;
}

function request(call: Call, tensor: Tensor, access: Access, fn: unknown) {
  checkAccess(call.operation, access, fn);
  const region = tensor.region(call.operation);
  const { memory } = region;
  checkHasData(call.operation, memory);
  const [writes, reads] = access === 'write' ? [[memory], []] : [[], [memory]];
  return { region, claim: claimOf(call.context, writes, reads) };
}

/** @internal */
export function withSegment<T>(tensor: Tensor, access: Access, fn: (loan: Loan) => T): T {
  const call = blockingCall('withSegment');
  const { region, claim } = request(call, tensor, access, fn);
  region.memory.hold();
  try {
    finishEarlier(call.operation, claim);
    return lend(call, region, access, fn);
  } finally {
    region.memory.release();
  }
}

/** @internal */
export async function withSegmentAsync<T>(
  tensor: Tensor,
  access: Access,
  fn: (loan: Loan) => T,
): Promise<T> {
  const call = asyncCall('withSegmentAsync', undefined);
  const { region, claim } = request(call, tensor, access, fn);
  return inTurn(call, claim, () => lend(call, region, access, fn));
}

function lend<T>(
  { operation, context }: Call,
  region: Region,
  access: Access,
  fn: (loan: Loan) => T,
): T {
  checkIntact(region);
  const { memory, layout, dtype } = region;
  const lane = memory.device.driver && laneOf(context, memory.device);
  const [dst, src] =
    access === 'write' ? [memory.timeline, undefined] : [undefined, memory.timeline];
  // Noted before and after: the first time queues the waits, and the second covers the work.
  const noteUse = () => lane?.submit(operation, dst, src, (stream) => stream);
  const stream = noteUse();
  const offset = (memory.block?.offset ?? 0) + layout.offset * dtypeWidth(dtype);
  try {
    const result = fn({ segment: memory.block?.segment, offset, stream });
    if (!isPromise(result)) return result;
    throw invalid(
      operation,
      'the function must queue its work before it returns, and not be async',
    );
  } finally {
    noteUse();
  }
}
