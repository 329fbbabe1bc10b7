// The container comes first: it installs the reflection that tsyringe needs as it loads.
import './container.js';
import { instanceCachingFactory } from 'tsyringe';
import type { Backend } from '../contract/backend.js';
import type { HostBackend } from '../contract/host.js';
import { isDType } from '../dtype.js';
import { container, hasHost, provideHost } from './container.js';
import { Platform } from './platform.js';
import { badPlugin, checkPlugin } from './plugin-schema.js';

const types: string[] = [];
const tokenOf = (type: string) => `backend:${type}`;

/** Adds a kind of device. Nothing of it starts until one of its devices is asked for. */
export function registerBackend<Segment, Stream, Event>(
  plugin: Backend<Segment, Stream, Event> | HostBackend,
): void {
  checkPlugin(plugin);
  const { type } = plugin;
  // to() takes a device or a dtype in one argument, so their names must differ.
  const reserved = type === 'meta' || type === 'auto' || isDType(type);
  if (reserved || types.includes(type) || (type === 'cpu' && hasHost())) {
    throw badPlugin(`the name '${type}' is taken; give the backend another type`);
  }
  if (type === 'cpu') {
    provideHost(plugin as HostBackend);
    return;
  }
  const start = () => new Platform(plugin as Backend);
  container.register(tokenOf(type), { useFactory: instanceCachingFactory(start) });
  types.push(type);
}

export const platformOf = (type: string): Platform | undefined =>
  types.includes(type) ? container.resolve<Platform>(tokenOf(type)) : undefined;

/** In the order of registration. */
export const platforms = (): Platform[] =>
  types.map((type) => container.resolve<Platform>(tokenOf(type)));
