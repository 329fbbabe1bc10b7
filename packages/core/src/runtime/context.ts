import { AsyncLocalStorage } from 'node:async_hooks';
import type { Lane } from '../order/lane.js';
import type { Turn } from '../order/turn.js';
import type { Scope } from '../tensor/scope.js';
import type { Device } from './device.js';

/** What is current for one chain of calls. It never changes, so capturing it is keeping it. */
export interface Context {
  /** The one most recently made current. */
  readonly device: Device | undefined;
  /** By device type. */
  readonly devices: ReadonlyMap<string, Device>;
  readonly lanes: ReadonlyMap<Device, Lane>;
  readonly scope: Scope | undefined;
  /** The turns that this code is running in, outermost first. */
  readonly turns: readonly Turn[];
}

const OUTERMOST: Context = {
  device: undefined,
  devices: new Map(),
  lanes: new Map(),
  scope: undefined,
  turns: [],
};
const contexts = new AsyncLocalStorage<Context>();

export const currentContext = (): Context => contexts.getStore() ?? OUTERMOST;

export const withContext = <T>(change: Partial<Context>, fn: () => T): T =>
  contexts.run({ ...currentContext(), ...change }, fn);

export const laneOf = (context: Context, device: Device): Lane =>
  (context.lanes.size > 0 && context.lanes.get(device)) || device.lanes[0];
