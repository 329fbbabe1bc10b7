import 'reflect-metadata/lite';
import { container as globalContainer, instanceCachingFactory } from 'tsyringe';
import type { Host, HostBackend } from '../contract/host.js';
import { FerryError, fromBackend } from '../errors.js';

/** A child, so that an application's own use of tsyringe and ours never meet. */
export const container = globalContainer.createChildContainer();

const HOST = Symbol('Host');
let resolved: Host | undefined;

export function provideHost(backend: HostBackend): void {
  container.register(HOST, { useFactory: instanceCachingFactory(() => backend.createHost()) });
}

export function host(): Host {
  resolved ??= resolveHost();
  return resolved;
}

function resolveHost(): Host {
  if (!container.isRegistered(HOST)) {
    throw new FerryError(
      'DEVICE_UNAVAILABLE',
      "cpu: no backend provides it; register the one from '@tensorferry/backend-cpu'",
    );
  }
  try {
    return container.resolve<Host>(HOST);
  } catch (error) {
    throw fromBackend('cpu', error, 'DEVICE_UNAVAILABLE');
  }
}
