import type { Machine } from './machine.js';
import type { SimCall } from './options.js';

/** What is alive, on one device or on all of them. */
export interface SimUsage {
  readonly segments: number;
  readonly bytes: number;
  readonly events: number;
  /** Copies, fills, records and waits that have not run yet. */
  readonly queued: number;
}

export interface SimStats extends SimUsage {
  /** Backend calls so far, those that failed included. */
  readonly calls: number;
  readonly callsByName: Partial<Record<SimCall, number>>;
  readonly pinnedRanges: number;
  readonly currentDevice: number;
  /** All that were seen, also those past the length of the list. */
  readonly hazards: number;
  readonly devices: readonly (SimUsage & { readonly lost: boolean })[];
}

export function statsOf(machine: Machine): SimStats {
  const devices = machine.devices.map(({ segments, bytes, events, lost }, index) => {
    const streams = machine.scheduler.streams.filter(({ device }) => device === index);
    return { segments, bytes, events, queued: sum(streams.map(({ queue }) => queue.length)), lost };
  });
  const total = (key: keyof SimUsage) => sum(devices.map((device) => device[key]));
  return {
    segments: total('segments'),
    bytes: total('bytes'),
    events: total('events'),
    queued: total('queued'),
    calls: sum([...machine.calls.values()]),
    callsByName: Object.fromEntries(machine.calls),
    pinnedRanges: machine.pinned.size,
    currentDevice: machine.current,
    hazards: machine.hazards.count,
    devices,
  };
}

function sum(values: readonly number[]): number {
  return values.reduce((a, b) => a + b, 0);
}
