// From names to devices.
import { checkFunction } from '../checks.js';
import { FerryError, invalid, show } from '../errors.js';
import { Turnstile } from '../order/operation.js';
import { type Steps, Task } from '../order/task.js';
import { type Context, currentContext, withContext } from './context.js';
import { CPU, Device, type DeviceLike, META } from './device.js';
import type { Platform } from './platform.js';
import { platformOf, platforms } from './registry.js';

/** Names that have been resolved: to a device, or for a bare type to its first device. */
const known = new Map<unknown, { device: Device; bare: boolean }>([
  ['cpu', { device: CPU, bare: false }],
  ['cpu:0', { device: CPU, bare: false }],
  ['meta', { device: META, bare: false }],
]);

/** Read by operations that wait for a driver to start, and so cannot yet say which stream is theirs. */
export const STARTING = new Turnstile();

export function resolveDevice(operation: string, like: DeviceLike, context?: Context): Device {
  if (like instanceof Device) return like;
  const entry = known.get(like) ?? lookUp(operation, like);
  if (!entry.bare) return entry.device;
  return (context ?? currentContext()).devices.get(entry.device.type) ?? entry.device;
}

export const isDeviceName = (name: unknown): name is string =>
  typeof name === 'string' && (known.has(name) || name === 'auto' || candidates(name).length > 0);

/** Whether `resolveDevice` would have to start a driver. */
export function needsStarting(like: DeviceLike): boolean {
  if (like instanceof Device || known.has(like)) return false;
  const first = candidates(like).find((platform) => !platform.started || !platform.problem);
  return first !== undefined && !first.started;
}

/** `resolveDevice`, with any driver started off the event loop. */
export function* startDevice(operation: string, like: DeviceLike, context: Context): Steps<Device> {
  const device = yield* findDevice(operation, like, context);
  yield device.driver?.prepare();
  return device;
}

/** Leaves the device itself to be prepared. */
export function* findDevice(operation: string, like: DeviceLike, context: Context): Steps<Device> {
  for (const platform of needsStarting(like) ? candidates(like) : []) {
    yield platform.prepare();
    if (platform.devices.length > 0) break;
  }
  return resolveDevice(operation, like, context);
}

function candidates(name: DeviceLike): Platform[] {
  if (name === 'auto') return platforms();
  const platform = typeof name === 'string' && platformOf(name.split(':')[0]);
  return platform ? [platform] : [];
}

function lookUp(operation: string, name: string): { device: Device; bare: boolean } {
  if (name === 'auto') {
    const first = platforms().find(({ devices, problem }) => devices.length > 0 || !problem);
    // Finding none is not remembered: a backend may be registered later.
    if (!first) return { device: CPU, bare: false };
    return remember(name, devicesOf(operation, first)[0], true);
  }
  const [, type, index] =
    (typeof name === 'string' && /^(\w+)(?::(0|[1-9]\d*))?$/.exec(name)) || [];
  const platform = type && platformOf(type);
  if (!platform) {
    const names = [
      'cpu',
      'meta',
      'auto',
      ...platforms().map(({ backend }) => `${backend.type}[:N]`),
    ];
    throw invalid(operation, `unknown device ${show(name)}; use one of ${names.join(', ')}`);
  }
  const device = devicesOf(operation, platform)[Number(index ?? 0)];
  if (device) return remember(name, device, index === undefined);
  const { cause, cure = "use 'auto' for the best device there is" } = platform.problem ?? {
    cause: 'there is no such index',
    cure: `use ${platform.devices.join(' or ')}`,
  };
  throw new FerryError(
    'DEVICE_UNAVAILABLE',
    `${operation}: ${name} is not available: ${cause}; ${cure}`,
  );
}

function devicesOf(operation: string, platform: Platform): readonly Device[] {
  const { devices, started, backend } = platform;
  if (started) return devices;
  const way = `await deviceAsync('${backend.type}') first`;
  throw new FerryError(
    'UNSUPPORTED',
    `${operation}: ${backend.type} starts asynchronously; ${way}`,
  );
}

function remember(name: string, device: Device, bare: boolean): { device: Device; bare: boolean } {
  const entry = { device, bare };
  known.set(name, entry);
  return entry;
}

export const device = (like: DeviceLike): Device => resolveDevice('device', like);

/** `device`, with its driver started off the event loop. */
export async function deviceAsync(like: DeviceLike): Promise<Device> {
  return new Task(startDevice('deviceAsync', like, currentContext())).value();
}

/** The CPU, then every device of every backend. It starts each backend's driver. */
export const devices = (): Device[] => [CPU, ...platforms().flatMap((each) => each.devices)];

/** The device that the bare name of a type stands for here. */
export const currentDevice = (type: string): Device => resolveDevice('currentDevice', type);

/** Makes a device the current one of its type, for `fn` and all that it awaits. */
export function withDevice<T>(like: DeviceLike, fn: () => T): T {
  checkFunction('withDevice', fn);
  const target = resolveDevice('withDevice', like);
  const current = new Map(currentContext().devices).set(target.type, target);
  return withContext({ device: target, devices: current }, fn);
}
