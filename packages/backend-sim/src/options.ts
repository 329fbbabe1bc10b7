import { inspect } from 'node:util';
import type { ErrorCode } from '@tensorferry/core';
import * as z from 'zod/mini';
import { backendError } from './errors.js';

/** Everything that a backend may leave out. `without: SIM_CAPABILITIES` gives a minimal one. */
export const SIM_CAPABILITIES = [
  'prepare',
  'describe',
  'allocateAsync',
  'memoryInfo',
  'pin',
  'pinAsync',
  'unpin',
  'copy',
  'planStrided',
  'planScaled',
  'copyMany',
  'fill',
  'copyPeer',
  'enablePeerAccess',
  'getDevice',
  'setDevice',
  'streams',
] as const;

export type SimCapability = (typeof SIM_CAPABILITIES)[number];

/** The backend's methods. `planStrided` returns `stridedCopy`, and `planScaled` returns `scaledCopy`. */
const CALLS = [
  ...SIM_CAPABILITIES.filter((name) => name !== 'streams'),
  'deviceCount',
  'allocate',
  'free',
  'write',
  'read',
  'stridedCopy',
  'scaledCopy',
  'createStream',
  'synchronizeStream',
  'createEvent',
  'destroyEvent',
  'record',
  'wait',
  'query',
  'synchronizeEvent',
  'whenDone',
  'elapsed',
] as const;

export type SimCall = (typeof CALLS)[number];

type PeerAccess = boolean | ((device: number, peer: number) => boolean);

export interface SimOptions {
  /** The name before the colon in a device's name. Default: `'sim'`. */
  readonly type?: string;
  /** Default: 2. */
  readonly devices?: number;
  /** Whether copies that run on `device` can reach the memory of `peer`. Default: true. */
  readonly peerAccess?: PeerAccess;
  /** Bytes on each device. Default: 1 GiB. */
  readonly memory?: number;
  /** Picks the order in which queued work runs. Default: 0. */
  readonly seed?: number;
  /** Optional capabilities to leave out. */
  readonly without?: readonly SimCapability[];
}

export interface FaultOptions {
  /** How many matching calls succeed first. Default: 0. */
  readonly after?: number;
  /** Counts and fails only calls of this name. Default: any. */
  readonly call?: SimCall;
  /** Default: `'DEVICE_FAULT'`. */
  readonly code?: ErrorCode;
  /** Loses the device that the call is made on. Default: false. */
  readonly fatal?: boolean;
}

export type Settings = Required<SimOptions>;
export type Fault = Required<Omit<FaultOptions, 'call'>> & Pick<FaultOptions, 'call'>;

export function parseOptions(options: SimOptions): Settings {
  const settings = parse('simBackend', optionsSchema, options);
  const implied = settings.without.flatMap((name) => USELESS_WITHOUT[name] ?? []);
  return { ...settings, without: [...settings.without, ...implied] };
}

export function parseFault(options: FaultOptions): Fault {
  return parse('inject', faultSchema, options);
}

const USELESS_WITHOUT: Partial<Record<SimCapability, SimCapability[]>> = {
  pin: ['pinAsync', 'unpin'],
  unpin: ['pin', 'pinAsync'],
  getDevice: ['setDevice'],
  setDevice: ['getDevice'],
};

const ERROR_CODES = [
  'INVALID_ARGUMENT',
  'SHAPE_MISMATCH',
  'OUT_OF_BOUNDS',
  'OUT_OF_MEMORY',
  'DISPOSED',
  'NOT_RESIZABLE',
  'NO_DATA',
  'DEVICE_UNAVAILABLE',
  'DEVICE_FAULT',
  'BAD_FILE',
  'BAD_PLUGIN',
  'UNSUPPORTED',
] as const satisfies readonly ErrorCode[];

const MAX_DEVICES = 1024;

const wholeNumber = (max = Number.MAX_SAFE_INTEGER) => {
  const expected = `a whole number from 0 to ${max}`;
  return z.int(expected).check(z.minimum(0, expected), z.maximum(max, expected));
};

const oneOf = <const Names extends readonly string[]>(names: Names) =>
  z.enum(names, `one of ${names.join(', ')}`);

const objectOf = <Shape extends z.core.$ZodShape>(shape: Shape) =>
  z.strictObject(shape, `an object with only the keys ${Object.keys(shape).join(', ')}`);

const TYPE_NAME = 'a name of lower-case letters, digits and underscores';

const optionsSchema = objectOf({
  type: z._default(z.string(TYPE_NAME).check(z.regex(/^[a-z0-9_]+$/, TYPE_NAME)), 'sim'),
  devices: z._default(wholeNumber(MAX_DEVICES), 2),
  peerAccess: z._default(
    z.custom<PeerAccess>(
      (value) => typeof value === 'boolean' || typeof value === 'function',
      'a boolean or a function of two device numbers',
    ),
    true,
  ),
  memory: z._default(wholeNumber(), 2 ** 30),
  seed: z._default(z.int('an integer'), 0),
  without: z._default(z.array(oneOf(SIM_CAPABILITIES), 'an array of capability names'), []),
});

const faultSchema = objectOf({
  after: z._default(wholeNumber(), 0),
  call: z.optional(oneOf(CALLS)),
  code: z._default(oneOf(ERROR_CODES), 'DEVICE_FAULT'),
  fatal: z._default(z.boolean('a boolean'), false),
});

function parse<Value>(operation: string, schema: z.ZodMiniType<Value>, input: unknown): Value {
  const result = schema.safeParse(input, { reportInput: true });
  if (result.success) return result.data;
  const [{ path, message, input: given }] = result.error.issues;
  const name = path.join('.') || 'options';
  throw backendError(
    'INVALID_ARGUMENT',
    `${operation}: ${name} must be ${message}, not ${inspect(given)}`,
  );
}
