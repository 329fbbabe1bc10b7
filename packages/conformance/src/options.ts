import { inspect } from 'node:util';
import { FerryError } from '@tensorferry/core';
import * as z from 'zod/mini';

const EFFORTS = ['quick', 'normal', 'thorough'] as const;
export type Effort = (typeof EFFORTS)[number];

export interface ConformanceOptions {
  /** Picks the random cases and the bytes in them. Default: 1. */
  readonly seed?: number | undefined;
  /** Default: `'normal'`. */
  readonly effort?: Effort | undefined;
  /** Runs only the checks whose names contain this text. */
  readonly only?: string | undefined;
  /** Skips what is left after the first failure. Default: false. */
  readonly bail?: boolean | undefined;
  /** Milliseconds after which a check that still waits for a promise fails. Default: 120,000. */
  readonly timeout?: number | undefined;
}

export interface Settings {
  readonly seed: number;
  readonly effort: Effort;
  readonly only: string;
  readonly bail: boolean;
  readonly timeout: number;
}

const wholeNumber = (min: number) => {
  const expected = `a whole number from ${min} to 2^31 - 1`;
  return z.int32(expected).check(z.minimum(min, expected));
};

const schema = z.strictObject(
  {
    seed: z._default(wholeNumber(0), 1),
    effort: z._default(z.enum(EFFORTS, `one of ${EFFORTS.join(', ')}`), 'normal'),
    only: z._default(z.string('a string'), ''),
    bail: z._default(z.boolean('a boolean'), false),
    timeout: z._default(wholeNumber(1), 120_000),
  },
  'an object with only the keys seed, effort, only, bail and timeout',
);

export function parseOptions(options: ConformanceOptions): Settings {
  const result = schema.safeParse(options, { reportInput: true });
  if (result.success) return result.data;
  const [{ path, message, input }] = result.error.issues;
  throw invalid(`${path.join('.') || 'options'} must be ${message}, not ${inspect(input)}`);
}

export const invalid = (problem: string): FerryError =>
  new FerryError('INVALID_ARGUMENT', `conformance: ${problem}`);
