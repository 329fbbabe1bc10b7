import type { Device } from '../runtime/device.js';
import type { Memory } from './memory.js';

export interface LiveAllocation {
  readonly device: Device;
  readonly nbytes: number;
  /** The calls that made it, innermost first. */
  readonly stack: string;
}

/** The library's own calls use up most of Node's default of ten. */
const STACK_DEPTH = 32;

let origins: Map<Memory, string> | undefined;

/** While on, each new tensor's memory remembers the stack that made it. That costs microseconds. */
export function recordAllocations(on: boolean): void {
  origins = on ? (origins ?? new Map()) : undefined;
}

/** The memory made since `recordAllocations(true)` that is still allocated, oldest first. */
export const memorySnapshot = (): LiveAllocation[] =>
  Array.from(origins ?? [], ([{ device, block }, stack]) => ({
    device,
    nbytes: block?.size ?? 0,
    stack,
  }));

/** @internal Async calls take this before they first wait, while the caller is on the stack. */
export function captureOrigin(): string | undefined {
  if (!origins) return undefined;
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = STACK_DEPTH;
  const { stack = '' } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return stack.split('\n').slice(2).join('\n');
}

/** @internal */
export function noteOrigin(memory: Memory, origin: string | undefined): void {
  if (origin !== undefined) origins?.set(memory, origin);
}

/** @internal */
export function forgetOrigin(memory: Memory): void {
  origins?.delete(memory);
}
