// A public call on its way through the queues.
import { AsyncResource } from 'node:async_hooks';
import { checkSignal } from '../checks.js';

import { type Context, currentContext, laneOf, withContext } from '../runtime/context.js';
import { CPU, type Device } from '../runtime/device.js';
import { type Claim, cutIn, enqueue, Operation, type Resource } from './operation.js';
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
  new Task(cutIn(call.operation, own, steps)).wait(call.operation);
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
    signal.addEventListener('abort', onAbort);
    enqueue(own, unlessAborted(signal, onAbort, steps), operation)
      .promise()
      .then(resolve, reject);
  });
}

function* unlessAborted(signal: AbortSignal, onAbort: () => void, steps: Steps): Steps {
  signal.removeEventListener('abort', onAbort);
  signal.throwIfAborted();
  yield* steps;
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
  const turn = new Turn();
  const turns = [...call.context.turns.filter(({ ended }) => !ended), turn];
  // The caller's own async context too, whichever operation's end starts this one.
  const caller = new AsyncResource(call.operation);
  const run = () => caller.runInAsyncScope(() => withContext({ ...call.context, turns }, use));
  let result: Awaited<T> | undefined;
  const keepResult = async () => {
    result = await run();
  };
  await runAsync(call, claim, keepTurn(call, turn, keepResult), turn.operation);
  return result as Awaited<T>;
}

function* keepTurn({ operation }: Call, turn: Turn, use: () => Promise<void>): Steps {
  try {
    yield new PromiseOnly(`an unfinished ${operation}`, Promise.resolve().then(use));
  } finally {
    yield* turn.seeGuestsOut();
  }
}
