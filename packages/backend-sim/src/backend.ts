import type { Backend, CopyEngine, Guard } from '@tensorferry/core';
import { createAllocator } from './allocator.js';
import { createCopyEngine } from './copy-engine.js';
import type { InjectedFault } from './faults.js';
import type { Hazard } from './hazards.js';
import { Machine } from './machine.js';
import { type FaultOptions, parseFault, parseOptions, type SimOptions } from './options.js';
import { type SimStats, statsOf } from './stats.js';
import { createStreams } from './streams.js';

export interface SimBackend extends Backend {
  /** The races and misuses seen so far, oldest first, up to 1,000. */
  hazards(): Hazard[];
  /** Makes one coming backend call fail. A call that fails has no effect. */
  inject(fault?: FaultOptions): InjectedFault;
  stats(): SimStats;
}

/** Simulated asynchronous devices that run work late, in a seeded order, and report races. */
export function simBackend(options: SimOptions = {}): SimBackend {
  const settings = parseOptions(options);
  const machine = new Machine(settings);
  const backend: SimBackend = {
    type: settings.type,
    apiVersion: 1,
    allocator: createAllocator(machine),
    // Segments and streams are opaque to callers, who only hand back what they were given.
    copyEngine: createCopyEngine(machine) as CopyEngine,
    guard: createGuard(machine),

    async prepare(device) {
      machine.count('prepare', device);
      await machine.delay();
      if (device !== undefined) machine.working('prepare', device);
    },

    describe() {
      machine.count('describe');
      return {
        devices: machine.devices.map(() => `Simulated device, ${settings.memory / 2 ** 20} MiB`),
        notes: [`Queued work runs in the order drawn from seed ${settings.seed}.`],
      };
    },

    hazards: () => [...machine.hazards.kept],
    inject: (fault = {}) => machine.faults.arm(parseFault(fault)),
    stats: () => statsOf(machine),
  };
  for (const part of [backend, backend.allocator, backend.copyEngine, backend.guard]) {
    for (const capability of settings.without) Reflect.deleteProperty(part, capability);
  }
  return backend;
}

function createGuard(machine: Machine): Guard {
  return {
    deviceCount() {
      machine.count('deviceCount');
      return machine.devices.length;
    },

    getDevice() {
      machine.count('getDevice');
      return machine.current;
    },

    // As with real drivers, a lost device can still be made current, so a guard can restore it.
    setDevice(device) {
      machine.count('setDevice', device);
      machine.device('setDevice', device);
      machine.current = device;
    },

    streams: createStreams(machine),
  };
}
