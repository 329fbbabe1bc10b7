import { fileURLToPath } from 'node:url';
import { invalid, quote } from './messages.js';

export interface TransferOptions {
  /** Stops the call, which then rejects with the signal's reason and leaves nothing behind. */
  readonly signal?: AbortSignal | undefined;
  /** Counts the tensors' bytes in the file. */
  readonly onProgress?: ((done: number, total: number) => void) | undefined;
}

/** What an option must be, in words and as a test. */
export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
export type Rules<Options> = Readonly<Record<keyof Options, Rule>>;

export const TRANSFER_RULES: Rules<TransferOptions> = {
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
  onProgress: ['a function', (value) => typeof value === 'function'],
};

export function showValue(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (Array.isArray(value)) return 'an array';
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  return `an object of class ${value.constructor?.name ?? 'Object'}`;
}

/** A plain object, whichever realm made it. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Unknown names are refused: a misspelt `dtype` would otherwise be a silent, wrong result. */
export function checkOptions(options: unknown, rules: Readonly<Record<string, Rule>>): void {
  if (!isRecord(options)) throw invalid(`options must be an object, not ${showValue(options)}`);
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, name)) {
      throw invalid(`there is no option ${quote(name)}; use ${Object.keys(rules).join(', ')}`);
    }
    const [expected, accepts] = rules[name];
    if (!accepts(value)) throw invalid(`${name} must be ${expected}, not ${showValue(value)}`);
  }
}

/** The path that a string or a file URL names, or undefined for anything else. */
export function pathOf(value: unknown): string | undefined {
  if (value instanceof URL && value.protocol === 'file:') return fileURLToPath(value);
  return typeof value === 'string' ? value : undefined;
}
