import { inspect } from 'node:util';
import type { BackendError, ErrorCode } from './contract/errors.js';

export class FerryError extends Error {
  override readonly name = 'FerryError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const invalid = (operation: string, problem: string): FerryError =>
  new FerryError('INVALID_ARGUMENT', `${operation}: ${problem}`);

/** Whatever a backend threw, with the fields that it may have set. */
export const asBackendError = (thrown: unknown): Partial<BackendError> & { message: string } =>
  thrown instanceof Error ? thrown : { message: show(thrown) };

/** Backends report by `code`; users catch one class. */
export function fromBackend(operation: string, thrown: unknown, fallback: ErrorCode): FerryError {
  const { code = fallback, message, cure } = asBackendError(thrown);
  const text = `${operation}: ${message}${cure ? `; ${cure}` : ''}`;
  return new FerryError(code, text, { cause: thrown });
}

export function translating<T>(operation: string, call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw fromBackend(operation, error, 'UNSUPPORTED');
  }
}

export const isOutOfMemory = (thrown: unknown): boolean =>
  asBackendError(thrown).code === 'OUT_OF_MEMORY';

/** Any value on one short line, with control characters escaped. */
export const show = (value: unknown): string =>
  inspect(value, { depth: 1, breakLength: Infinity, maxArrayLength: 8, maxStringLength: 80 });

export const showList = (values: readonly number[]): string => `[${values.join(', ')}]`;

export function showBytes(nbytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(nbytes, 1)) / 10), 5);
  if (power === 0) return `${nbytes} bytes`;
  return `${(nbytes / 1024 ** power).toFixed(1)} ${'KMGTP'[power - 1]}iB`;
}
