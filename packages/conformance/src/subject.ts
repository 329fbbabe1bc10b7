// The backend under test, and whether its hardware is there.
import { inspect } from 'node:util';
import {
  type Backend,
  type BackendError,
  type Device,
  device,
  type HostBackend,
  memoryStats,
  registerBackend,
  registeredBackend,
} from '@tensorferry/core';
import { invalid } from './options.js';

/** The type of a registered backend, or a plugin, which is registered if it is not yet. */
export type ConformanceTarget = string | Backend | HostBackend;

export interface Subject {
  readonly type: string;
  /** Undefined for the CPU, which has no optional methods. */
  readonly backend: Backend | undefined;
}

export function subjectOf(target: ConformanceTarget): Subject {
  if (typeof target !== 'string' && !isRegistered(target)) registerBackend(target);
  const plugin = typeof target === 'string' ? registeredBackend(target) : target;
  if (!plugin) {
    throw invalid(`no backend is registered as ${inspect(target)}; pass its type or its plugin`);
  }
  return { type: plugin.type, backend: 'guard' in plugin ? plugin : undefined };
}

const isRegistered = (plugin: Backend | HostBackend | undefined): boolean =>
  plugin?.type !== undefined && registeredBackend(plugin.type) === plugin;

/** The hardware or its driver is not there, which is no fault of the backend. */
export class Absence extends Error {}

/** Starts the backend, and returns the devices to test: the first two. */
export async function start({ type, backend }: Subject): Promise<Device[]> {
  // As in core, the host starts before any driver, so that it is cleaned up after them.
  memoryStats('cpu');
  if (!backend) return [device(type)];
  const count = await countDevices(backend);
  if (count === 0) throw new Absence('the backend found no devices');
  return (count > 1 ? [0, 1] : [0]).map((index) => device(`${type}:${index}`));
}

async function countDevices(backend: Backend): Promise<number> {
  try {
    await backend.prepare?.();
    return backend.guard.deviceCount();
  } catch (thrown) {
    const { code, cure, message } = Object(thrown) as Partial<BackendError>;
    if (code !== 'DEVICE_UNAVAILABLE' && !cure) throw thrown;
    throw new Absence(cure ? `${message}; ${cure}` : message);
  }
}
