import { inspect } from 'node:util';
import { invalid } from '../errors.js';
import { Pool } from '../memory/pool.js';
import { deviceSegments, hostSegments } from '../memory/segments.js';
import { Lane } from '../order/lane.js';
import type { Driver } from './driver.js';

/** Streams cost driver memory and have no owner, so they are handed out in rotation. */
const EXTRA_LANES = 32;

/** There is one object for each device, so `===` compares them. */
export class Device {
  readonly type: string;
  readonly index: number;
  readonly #driver: Driver | undefined;
  readonly #lanes: Lane[];
  #lanesHandedOut = 0;
  #pool: Pool | undefined;

  /** @internal */
  constructor(type: string, driver?: Driver) {
    if (!driver && type !== 'cpu' && type !== 'meta') throw invalid('Device', 'use device(name)');
    this.type = type;
    this.index = driver?.index ?? 0;
    this.#driver = driver;
    this.#lanes = [new Lane(driver, 'stream 0')];
  }

  toString(): string {
    return this.#driver?.name ?? this.type;
  }

  toJSON(): string {
    return this.toString();
  }

  /** @internal */
  [inspect.custom](): string {
    return `Device(${this})`;
  }

  /** @internal Undefined for `cpu` and `meta`. */
  get driver(): Driver | undefined {
    return this.#driver;
  }

  /** @internal */
  get pool(): Pool {
    this.#pool ??= new Pool(this.#driver ? deviceSegments(this.#driver) : hostSegments());
    return this.#pool;
  }

  /** @internal The first is the default stream. */
  get lanes(): readonly Lane[] {
    return this.#lanes;
  }

  /** @internal */
  nextLane(): Lane {
    const slot = 1 + (this.#lanesHandedOut++ % EXTRA_LANES);
    this.#lanes[slot] ??= new Lane(this.#driver, `stream ${slot}`);
    return this.#lanes[slot];
  }
}

/** 'cpu', 'meta', 'auto', a type such as 'gpu', or a type and an index such as 'gpu:1'. */
export type DeviceLike = Device | string;

/** @internal */
export const CPU = new Device('cpu');
/** @internal */
export const META = new Device('meta');
