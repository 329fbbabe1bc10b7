import { checkSignal } from '../checks.js';
import type { Memory } from '../memory/memory.js';
import { type Context, currentContext, laneOf } from '../runtime/context.js';
import { CPU, type Device } from '../runtime/device.js';
import { type Claim, enqueue, finishEarlier } from './operation.js';
import type { Steps, Task } from './task.js';

/** What an operation captured when it was called. */
export interface Call {
  /** The public name, for errors. */
  readonly operation: string;
  readonly context: Context;
  readonly blocking: boolean;
  readonly signal?: AbortSignal | undefined;
}

export const blockingCall = (operation: string): Call => ({
  operation,
  context: currentContext(),
  blocking: true,
});

export function asyncCall(operation: string, signal: AbortSignal | undefined): Call {
  checkSignal(operation, signal);
  return { operation, context: currentContext(), blocking: false, signal };
}

/** A blocking call joins no queue until it is sure to get to the front. */
export function begin<T>(call: Call, claim: Claim, steps: Steps<T>): Task<T> {
  if (call.blocking) finishEarlier(call.operation, claim);
  return enqueue(claim, steps);
}

/** An operation also claims the streams that it will submit to. */
export function claimOf(context: Context, writes: Memory[], reads: Memory[]): Claim {
  const devices = new Set([...writes, ...reads].map(({ device }) => device));
  return { writes, reads: [...reads, ...[...devices].map((device) => laneOf(context, device))] };
}

/** An async call resolves once its work is done, and not just queued, so that it cannot run ahead. */
export async function completion(task: Task, context: Context, device: Device): Promise<void> {
  await task.promise();
  if (device !== CPU) await laneOf(context, device).end()?.promise();
}
