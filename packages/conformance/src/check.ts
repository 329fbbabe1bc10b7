import { inspect, isDeepStrictEqual } from 'node:util';
import type { ErrorCode } from '@tensorferry/core';
import type { Rig } from './rig.js';

export interface Check {
  readonly name: string;
  /** The part of the contract that is broken when it fails. */
  readonly contract: string;
  /** Other checks see the device through this behaviour, so they say nothing once it fails. */
  readonly essential?: boolean;
  /** Throws to fail. It runs in a scope of its own. */
  run(rig: Rig): Promise<void>;
}

/** The backend gave a wrong result, as opposed to throwing. */
export class Violation extends Error {}

export class Skip extends Error {}

export function skipUnless(condition: unknown, reason: string): asserts condition {
  if (!condition) throw new Skip(reason);
}

export function ensure(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Violation(problem);
}

export function ensureEqual(what: string, actual: unknown, expected: unknown): void {
  if (Array.isArray(expected) ? isDeepStrictEqual(actual, expected) : actual === expected) return;
  throw new Violation(`${what} is ${inspect(actual)}, not ${inspect(expected)}`);
}

export async function ensureRefused(what: string, code: ErrorCode, call: () => unknown) {
  try {
    await call();
  } catch (thrown) {
    if (Object(thrown).code === code) return;
    throw new Violation(`${what} should throw ${code}, but threw ${explain(thrown)}`);
  }
  throw new Violation(`${what} should throw ${code}, but succeeded`);
}

/** Adds what was being done to a failure. */
export async function during<T>(what: () => string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    if (thrown instanceof Skip) throw thrown;
    throw new Violation(`${explain(thrown)}\n${what()}`, { cause: thrown });
  }
}

export function explain(thrown: unknown): string {
  if (thrown instanceof Violation) return thrown.message;
  if (!(thrown instanceof Error)) return inspect(thrown);
  return `${'code' in thrown ? thrown.code : thrown.name}: ${thrown.message}`;
}
