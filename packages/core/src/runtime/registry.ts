// The container comes first: it installs the reflection that tsyringe needs as it loads.
import './container.js';
import { instanceCachingFactory } from 'tsyringe';
import type { Backend } from '../contract/backend.js';
import type { HostBackend } from '../contract/host.js';
import { isDType } from '../dtype.js';
import { container, provideHost } from './container.js';
import { Platform } from './platform.js';
import { badPlugin, checkPlugin } from './plugin-schema.js';

const plugins = new Map<string, Backend | HostBackend>();
const tokenOf = (type: string) => `backend:${type}`;

/** Adds a kind of device. Nothing of it starts until one of its devices is asked for. */
export function registerBackend<Segment, Stream, Event>(
  plugin: Backend<Segment, Stream, Event> | HostBackend,
): void {
  checkPlugin(plugin);
  const { type } = plugin;
  // to() takes a device or a dtype in one argument, so their names must differ.
  const reserved = type === 'meta' || type === 'auto' || isDType(type);
  if (reserved || plugins.has(type)) {
    throw badPlugin(`the name '${type}' is taken; give the backend another type`);
  }
  plugins.set(type, plugin as Backend | HostBackend);
  if (type === 'cpu') {
    provideHost(plugin as HostBackend);
    return;
  }
  const start = () => new Platform(plugin as Backend);
  container.register(tokenOf(type), { useFactory: instanceCachingFactory(start) });
}

export const platformOf = (type: string): Platform | undefined =>
  type !== 'cpu' && plugins.has(type) ? container.resolve<Platform>(tokenOf(type)) : undefined;

/** In the order of registration. */
export const platforms = (): Platform[] =>
  [...plugins.keys()].flatMap((type) => platformOf(type) ?? []);

/** The plugin that was registered under a type. It starts nothing. */
export const registeredBackend = (type: string): Backend | HostBackend | undefined =>
  plugins.get(type);
