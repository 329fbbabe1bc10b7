import * as z from 'zod/mini';
import type { MemoryLimits } from '../contract/backend.js';
import { FerryError, show } from '../errors.js';

const API_VERSION = 1;

const method = z.custom((value) => typeof value === 'function', 'must be a function');
const optional = z.optional(method);
const deviceCode = z.int('must be an integer');
const part = <Shape extends z.core.$ZodShape>(shape: Shape) => z.object(shape, 'must be an object');
const together = (a: string, b: string) =>
  z.refine<Record<string, unknown>>(
    (methods) => !methods[a] === !methods[b],
    `must have both ${a} and ${b}, or neither`,
  );

const header = part({
  type: z
    .string('must be a string')
    .check(z.regex(/^[a-z][a-z0-9_]*$/, 'must match [a-z][a-z0-9_]*')),
  apiVersion: z.literal(API_VERSION, {
    error: ({ input }) => `is ${show(input)}, but this version of core takes ${API_VERSION}`,
  }),
});

const hostBackend = part({ createHost: method });

const backend = part({
  allocator: part({
    allocate: method,
    allocateAsync: optional,
    free: method,
    memoryInfo: optional,
    limits: optional,
    isSpoiled: optional,
    pin: optional,
    pinAsync: optional,
    unpin: optional,
  }).check(together('pin', 'unpin')),
  copyEngine: part({
    write: method,
    read: optional,
    readAsync: optional,
    copy: optional,
    planStrided: optional,
    planScaled: optional,
    copyMany: optional,
    fill: optional,
    copyPeer: optional,
    enablePeerAccess: optional,
  }).check(
    z.refine(({ read, readAsync }) => Boolean(read ?? readAsync), 'must have read or readAsync'),
  ),
  guard: part({
    deviceCount: method,
    getDevice: optional,
    setDevice: optional,
    whenIdle: optional,
    streams: z.optional(
      part({
        createStream: method,
        synchronizeStream: method,
        createEvent: method,
        destroyEvent: method,
        record: method,
        wait: method,
        query: method,
        synchronizeEvent: method,
        whenDone: method,
        elapsed: method,
      }),
    ),
  }).check(together('getDevice', 'setDevice')),
  kernels: z.optional(part({ compile: method, compileAsync: optional })),
  interop: z.optional(
    part({
      addressOf: method,
      segmentAt: method,
      streamAddress: method,
      ordinalOf: method,
      enter: method,
      keep: method,
      keepPinned: optional,
      dlpack: z.optional(
        part({
          deviceType: deviceCode,
          pinnedType: deviceCode,
          holdBack: method,
          synchronize: method,
          synchronizeAsync: method,
        }),
      ),
      ipc: z.optional(part({ handleOf: method, open: method })),
    }),
  ),
  prepare: optional,
  prepareFlat: optional,
  describe: optional,
});

const ALIGNMENTS = Array.from({ length: 10 }, (_, power) => 2 ** power);
const limits = part({
  alignment: z._default(z.literal(ALIGNMENTS, 'must be a power of two up to 512'), 1),
  maxSegmentBytes: z._default(
    z.number('must be a number').check(z.gte(2 ** 20, 'must be at least 1 MiB')),
    Number.MAX_SAFE_INTEGER,
  ),
  splittable: z._default(z.boolean('must be a boolean'), true),
});

export const badPlugin = (problem: string, operation = 'registerBackend'): FerryError =>
  new FerryError('BAD_PLUGIN', `${operation}: ${problem}`);

function check<T>(
  schema: z.ZodMiniType<T>,
  value: unknown,
  name = 'plugin',
  operation?: string,
): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.map(
    ({ path, message }) => `${[name, ...path].join('.')} ${message}`,
  );
  throw badPlugin(problems.join('; '), operation);
}

export function checkPlugin(plugin: unknown): void {
  const { type } = check(header, plugin);
  check<unknown>(type === 'cpu' ? hostBackend : backend, plugin);
}

export const checkLimits = (device: string, stated: unknown): Required<MemoryLimits> =>
  check(limits, stated, 'allocator.limits()', device);
