// Checks on the per-operation path, where a schema would cost more than the operation.
import { invalid, show } from './errors.js';

export function checkInteger(operation: string, name: string, value: number): number {
  if (Number.isSafeInteger(value)) return value;
  throw invalid(operation, `${name} must be an integer within 2^53 - 1, not ${show(value)}`);
}

export function checkCount(operation: string, name: string, value: number): number {
  if (Number.isSafeInteger(value) && value >= 0) return value;
  throw invalid(operation, `${name} must be an integer from 0 to 2^53 - 1, not ${show(value)}`);
}

/** A misspelt option would otherwise be ignored, and give a result that the caller did not ask for. */
export function checkOptions(operation: string, options: object, known: readonly string[]): void {
  if (!isPlainObject(options)) {
    throw invalid(operation, `expected options { ${known.join(', ')} }, not ${show(options)}`);
  }
  for (const key in options) {
    if (!known.includes(key)) {
      throw invalid(operation, `unknown option ${show(key)}; use ${known.join(', ')}`);
    }
  }
}

export function checkSignal(operation: string, signal: AbortSignal | undefined): void {
  if (signal !== undefined && typeof signal?.throwIfAborted !== 'function') {
    throw invalid(operation, `signal must be an AbortSignal, not ${show(signal)}`);
  }
  signal?.throwIfAborted();
}

export function checkFunction(operation: string, value: unknown): void {
  if (typeof value !== 'function') throw invalid(operation, `${show(value)} is not a function`);
}

export function listOf<T extends object>(operation: string, items: Iterable<T>): T[] {
  const list = typeof items?.[Symbol.iterator] === 'function' ? [...items] : undefined;
  if (list?.every((item) => typeof item === 'object' && item !== null)) return list;
  throw invalid(operation, `expected a list of objects, not ${show(items)}`);
}

/** For calls that people give a second argument out of habit, which must not be dropped in silence. */
export function checkNoMore(operation: string, extra: unknown, way: string): void {
  if (extra !== undefined) throw invalid(operation, `unexpected argument ${show(extra)}; ${way}`);
}

/** From any realm. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return (
    prototype === Object.prototype ||
    prototype === null ||
    Object.getPrototypeOf(prototype) === null
  );
}
