import * as z from 'zod/mini';
import { FerryError, show } from '../errors.js';

const API_VERSION = 1;

const method = z.custom((value) => typeof value === 'function', 'must be a function');
const optional = z.optional(method);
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
    pin: optional,
    pinAsync: optional,
    unpin: optional,
  }).check(together('pin', 'unpin')),
  copyEngine: part({
    write: method,
    read: method,
    copy: optional,
    planStrided: optional,
    fill: optional,
    copyPeer: optional,
    enablePeerAccess: optional,
  }),
  guard: part({
    deviceCount: method,
    getDevice: optional,
    setDevice: optional,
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
  prepare: optional,
  describe: optional,
});

export const badPlugin = (problem: string): FerryError =>
  new FerryError('BAD_PLUGIN', `registerBackend: ${problem}`);

function check<T>(schema: z.ZodMiniType<T>, plugin: unknown): T {
  const result = schema.safeParse(plugin);
  if (result.success) return result.data;
  const problems = result.error.issues.map(
    ({ path, message }) => `${['plugin', ...path].join('.')} ${message}`,
  );
  throw badPlugin(problems.join('; '));
}

export function checkPlugin(plugin: unknown): void {
  const { type } = check(header, plugin);
  check<unknown>(type === 'cpu' ? hostBackend : backend, plugin);
}
