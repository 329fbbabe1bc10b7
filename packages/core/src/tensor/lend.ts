// Lending memory to code that does its own work on it, under the same ordering as a copy.
import { isPromise } from 'node:util/types';
import { checkFunction } from '../checks.js';
import { checkHasData, checkIntact, checkStillFits } from '../copy/region.js';
import { dtypeWidth } from '../dtype.js';
import { invalid, show } from '../errors.js';
import type { Memory } from '../memory/memory.js';
import { asyncCall, blockingCall, type Call, claimOf, runUserCode } from '../order/call.js';
import { finishEarlier } from '../order/operation.js';
import { laneOf } from '../runtime/context.js';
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

/** @internal What to write and what to read, for a loan of `memory`. */
export function usesOf(operation: string, memory: Memory, access: Access, fn: unknown) {
  if (access !== 'read' && access !== 'write') {
    throw invalid(operation, `access must be 'read' or 'write', not ${show(access)}`);
  }
  checkFunction(operation, fn);
  checkHasData(operation, memory);
  return access === 'write' ? { writes: [memory], reads: [] } : { writes: [], reads: [memory] };
}

/** @internal */
export function withSegment<T>(tensor: Tensor, access: Access, fn: (loan: Loan) => T): T {
  const call = blockingCall('withSegment');
  const { claim, use, memory } = request(call, tensor, access, fn);
  memory.hold();
  try {
    finishEarlier(call.operation, claim);
    return use();
  } finally {
    memory.release();
  }
}

/** @internal */
export async function withSegmentAsync<T>(
  tensor: Tensor,
  access: Access,
  fn: (loan: Loan) => T,
): Promise<T> {
  const call = asyncCall('withSegmentAsync');
  const { claim, use } = request(call, tensor, access, fn);
  return runUserCode(call, claim, use);
}

function request<T>(call: Call, tensor: Tensor, access: Access, fn: (loan: Loan) => T) {
  const { operation, context } = call;
  const region = tensor.region(operation);
  const { memory, layout } = region;
  const width = dtypeWidth(region.dtype);
  const { writes, reads } = usesOf(operation, memory, access, fn);
  const lane = memory.device.driver && laneOf(context, memory.device);
  const noteUse = () =>
    lane?.submit(operation, writes.at(0)?.timeline, reads.at(0)?.timeline, (stream) => stream);
  const use = (): T => {
    checkStillFits(call, region, width);
    checkIntact(region);
    // Noted before and after: the first time queues the waits, and the second covers the work.
    const stream = noteUse();
    const offset = (memory.block?.offset ?? 0) + layout.offset * width;
    try {
      const result = fn({ segment: memory.block?.segment, offset, stream });
      if (!isPromise(result)) return result;
      result.catch(() => {});
      throw invalid(
        operation,
        'the function must queue its work before it returns, and not be async',
      );
    } finally {
      noteUse();
    }
  };
  return { claim: claimOf(context, writes, reads), use, memory };
}
