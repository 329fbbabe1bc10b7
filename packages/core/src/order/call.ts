// A public call on its way through the queues.
import { checkSignal } from '../checks.js';
import { invalid } from '../errors.js';
import type { Memory } from '../memory/memory.js';
import { type Context, currentContext, laneOf, withContext } from '../runtime/context.js';
import { CPU, type Device } from '../runtime/device.js';
import {
  type Claim,
  enqueue,
  finishEarlier,
  Operation,
  predecessors,
  Turnstile,
} from './operation.js';
import { PromiseOnly, type Steps } from './task.js';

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

/** An operation also claims the streams that it will submit to. */
export function claimOf(context: Context, writes: Memory[], reads: Memory[]): Claim {
  const devices = new Set([...writes, ...reads].map(({ device }) => device));
  return { writes, reads: [...reads, ...[...devices].map((device) => laneOf(context, device))] };
}

/** It joins no queue until it is sure to get to the front. */
export function runBlocking(call: Call, claim: Claim, steps: Steps): void {
  finishEarlier(call.operation, claim);
  enqueue(claim, steps).wait();
}

/** Resolves once the steps have ended. An abort that comes before its turn rejects at once. */
export function runAsync(
  call: Call,
  claim: Claim,
  steps: Steps,
  operation?: Operation,
): Promise<void> {
  const { signal } = call;
  checkNotBehindItself(call, claim);
  if (!signal) return enqueue(claim, steps, operation).promise();
  return new Promise((resolve, reject) => {
    const onAbort = () => reject(signal.reason);
    function* unlessAborted(): Steps {
      signal?.removeEventListener('abort', onAbort);
      signal?.throwIfAborted();
      yield* steps;
    }
    signal.addEventListener('abort', onAbort);
    enqueue(claim, unlessAborted(), operation).promise().then(resolve, reject);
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
  const operation = new Operation();
  const context = { ...call.context, turns: [...call.context.turns, operation] };
  let result: Awaited<T> | undefined;
  function* steps(): Steps {
    const using = Promise.resolve().then(async () => {
      result = await withContext(context, use);
    });
    yield new PromiseOnly(`an unfinished ${call.operation}`, using);
  }
  await runAsync(call, claim, steps(), operation);
  return result as Awaited<T>;
}

/** User code that holds a turn would wait for ever for a call that is queued behind that turn. */
function checkNotBehindItself({ operation, context }: Call, claim: Claim): void {
  if (context.turns.every(({ task }) => task?.ended)) return;
  // Reads count as writes, or the outcome would depend on what other code has queued meanwhile.
  const memory = claim.reads.filter((resource) => !(resource instanceof Turnstile));
  const ahead = new Set(predecessors({ ...claim, writes: [...claim.writes, ...memory] }));
  for (const { earlier } of ahead) for (const each of earlier) ahead.add(each);
  if (!context.turns.some((turn) => ahead.has(turn) && !turn.task?.ended)) return;
  throw invalid(
    operation,
    'it would wait for the call whose function it is in; make it after that call',
  );
}
