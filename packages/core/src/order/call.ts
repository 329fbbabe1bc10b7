// A public call on its way through the queues.
import { AsyncResource } from 'node:async_hooks';
import { checkSignal } from '../checks.js';

import { type Context, currentContext, laneOf, withContext } from '../runtime/context.js';
import { CPU, type Device } from '../runtime/device.js';
import {
  type Claim,
  enqueue,
  finishEarlier,
  holding,
  Operation,
  type Resource,
} from './operation.js';
import { PromiseOnly, type Steps, Task } from './task.js';
import { claimWithin, Turn } from './turn.js';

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

export function asyncCall(operation: string, signal?: AbortSignal): Call {
  checkSignal(operation, signal);
  return { operation, context: currentContext(), blocking: false, signal };
}

/** Memory, or a span of it. */
export interface DeviceResource extends Resource {
  readonly device: Device;
}

/** An operation also claims the streams that it will submit to. */
export function claimOf(
  context: Context,
  writes: readonly DeviceResource[],
  reads: readonly DeviceResource[],
): Claim {
  const devices: Device[] = [];
  for (const group of [writes, reads]) {
    for (const { device } of group) if (!devices.includes(device)) devices.push(device);
  }
  return { writes, reads: [...reads, ...devices.map((device) => laneOf(context, device))] };
}

export function runBlocking(call: Call, claim: Claim, steps: Steps): void {
  const own = claimWithin(call.operation, call.context.turns, new Operation(), claim);
  finishEarlier(call.operation, own);
  new Task(holding(claim, steps)).wait(call.operation);
}

/** Resolves once the steps have ended. An abort that comes before its turn rejects at once. */
export function runAsync(
  call: Call,
  claim: Claim,
  steps: Steps,
  operation = new Operation(),
): Promise<void> {
  const { signal } = call;
  const own = claimWithin(call.operation, call.context.turns, operation, claim);
  if (!signal) return enqueue(own, steps, operation).promise();
  return new Promise((resolve, reject) => {
    const onAbort = () => reject(signal.reason);
    function* unlessAborted(): Steps {
      signal?.removeEventListener('abort', onAbort);
      signal?.throwIfAborted();
      yield* steps;
    }
    signal.addEventListener('abort', onAbort);
    enqueue(own, unlessAborted(), operation).promise().then(resolve, reject);
  });
}

/** An async call resolves once its work is done, and not just queued, so that it cannot run ahead. */
export async function completion({ context }: Call, device: Device): Promise<void> {
  if (device !== CPU) await laneOf(context, device).end()?.promise();
}

/**
 * Runs user code when the claim's turn comes, and keeps the turn until that settles. It runs from
 * the event loop, since a blocking call may be what ends the earlier operations.
 */
export async function runUserCode<T>(call: Call, claim: Claim, use: () => T): Promise<Awaited<T>> {
  const outer = call.context.turns.filter(({ ended }) => !ended);
  const turn = new Turn();
  // The caller's own async context too, whichever operation's end starts this one.
  const run = AsyncResource.bind(() =>
    withContext({ ...call.context, turns: [...outer, turn] }, use),
  );
  let result: Awaited<T> | undefined;
  function* steps(): Steps {
    const using = Promise.resolve().then(async () => {
      result = await run();
    });
    try {
      yield new PromiseOnly(`an unfinished ${call.operation}`, using);
    } finally {
      yield* turn.seeGuestsOut();
    }
  }
  await runAsync(call, claim, steps(), turn.operation);
  return result as Awaited<T>;
}
