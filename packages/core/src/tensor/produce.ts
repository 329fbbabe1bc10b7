// Makes new tensors from copies of others, as one operation: all of them, or none.
import { copyTogether, type PlannedCopy } from '../copy/copy-all.js';
import { checkHasData, planCopy, type Region } from '../copy/region.js';
import { ScaledCopy, type Scaling, sourcesOf } from '../copy/scaled.js';
import { spansOf } from '../copy/span.js';
import { type DType, dtypeWidth } from '../dtype.js';
import type { Layout } from '../layout/layout.js';
import { Memory } from '../memory/memory.js';
import type { Pool } from '../memory/pool.js';
import { captureOrigin } from '../memory/snapshot.js';
import { type Call, claimOf, completion, runAsync, runBlocking } from '../order/call.js';
import type { Claim } from '../order/operation.js';
import { breathe, NEXT_TURN, type Steps } from '../order/task.js';
import { laneOf } from '../runtime/context.js';
import { CPU, type Device, META } from '../runtime/device.js';
import { needsStarting, resolveDevice, STARTING, startDevice } from '../runtime/devices.js';
import { pinningDevice, poolFor } from './allocate.js';
import type { ToOptions } from './convert.js';
import { Storage } from './storage.js';
import { Tensor } from './tensor.js';

/** One new tensor. With no device asked for, it goes on that of its first source. */
export interface Order {
  /** Dense, and starting at 0. */
  readonly layout: Layout;
  readonly dtype: DType;
  /** They do not overlap. */
  readonly parts: readonly Part[];
  /** The one source, if it would do as it is where it is already on the device. */
  readonly unchanged?: Tensor | undefined;
}

/** A source, and the view of the new tensor that it fills. */
export interface Part {
  readonly src: Region;
  readonly dst: Layout;
  readonly scaling: Scaling | undefined;
}

type Placing = Pick<ToOptions, 'device' | 'pinned'>;

/** An owner in no scope for each order. */
export function produce(call: Call, orders: readonly Order[], placing: Placing): Tensor[] {
  const production = new Production(call, orders, placing);
  try {
    runBlocking(call, production.claim, production.steps());
    return production.made;
  } catch (error) {
    production.abandon();
    throw error;
  }
}

export async function produceAsync(
  call: Call,
  orders: readonly Order[],
  placing: Placing,
): Promise<Tensor[]> {
  const production = new Production(call, orders, placing);
  try {
    await runAsync(call, production.claim, production.steps());
    for (const device of production.devices) await completion(call, device);
    return production.made;
  } catch (error) {
    production.abandon();
    throw error;
  }
}

class Production {
  /** Until its turn, it holds the sources that may do as they are, which could be disposed meanwhile. */
  readonly made: Tensor[] = [];
  readonly claim: Claim;
  /** Those that it wrote to. */
  readonly devices = new Set<Device>();
  readonly #call: Call;
  readonly #orders: readonly Order[];
  readonly #placing: Placing;
  readonly #origin = captureOrigin();
  readonly #together: PlannedCopy[] = [];
  /** These have factors to fetch first. */
  readonly #alone: ScaledCopy[] = [];

  constructor(call: Call, orders: readonly Order[], placing: Placing) {
    const { operation, context, blocking } = call;
    const { device: like, pinned } = placing;
    this.#call = call;
    this.#orders = orders;
    this.#placing = placing;
    const starting =
      !blocking &&
      ((like !== undefined && needsStarting(like)) ||
        (pinned && needsStarting(pinningDevice(context))));
    const known =
      like === undefined || starting ? undefined : resolveDevice(operation, like, context);
    const sources: Region[] = [];
    const staying = orders.map((order) => {
      if (!starting && this.#stays(order, known)) return true;
      for (const { src, scaling } of order.parts) {
        sources.push(src);
        if (scaling) sources.push(...sourcesOf(scaling));
      }
      return starting;
    });
    const { reads } = claimOf(context, [], spansOf(sources));
    const stream = starting ? STARTING : known && sources.length > 0 && laneOf(context, known);
    this.claim = { reads: stream ? [...reads, stream] : reads, writes: [] };
    orders.forEach(({ unchanged }, index) => {
      if (unchanged && staying[index]) this.made[index] = unchanged.retain();
    });
  }

  *steps(): Steps {
    const { operation, context } = this.#call;
    const { device: like, pinned } = this.#placing;
    const target = like === undefined ? undefined : yield* startDevice(operation, like, context);
    if (pinned && (target ?? CPU) === CPU) {
      yield* startDevice(operation, pinningDevice(context), context);
    }
    const orders = this.#orders;
    let batch = orders.reduce(
      (sum, each) => sum + (this.#stays(each, target) ? 0 : bytesOf(each)),
      0,
    );
    for (let index = 0; index < orders.length; index++) {
      const order = orders[index];
      if (this.#stays(order, target)) continue;
      const device = target ?? order.parts[0].src.memory.device;
      const pool = poolFor(operation, device, pinned, context);
      if (device !== META) for (const { src } of order.parts) checkHasData(operation, src.memory);
      const nbytes = bytesOf(order);
      const memory =
        Memory.fromCache(device, nbytes, pool, batch) ??
        (yield* Memory.obtain(operation, device, nbytes, pool, { batch }));
      batch -= nbytes;
      this.#make(index, memory);
      if (breathe(index)) yield NEXT_TURN;
    }
    for (const [index, copy] of this.#alone.entries()) {
      yield breathe(index);
      yield* copy.steps(this.#call);
    }
    if (this.#together.length > 0) yield* copyTogether(this.#call, this.#together);
  }

  abandon(): void {
    for (const tensor of this.made) tensor?.dispose();
  }

  #make(index: number, memory: Memory): void {
    const { operation } = this.#call;
    const { layout, dtype, parts } = this.#orders[index];
    this.devices.add(memory.device);
    this.made[index]?.dispose();
    this.made[index] = new Tensor(new Storage(memory, this.#origin), layout, dtype).own(undefined);
    for (const { src, dst: view, scaling } of parts) {
      const dst = { memory, layout: view, dtype, fresh: true };
      const scaled = scaling && ScaledCopy.of(operation, dst, src, scaling);
      const plan = scaled?.plan ?? planCopy(operation, dst, src);
      if (scaled && !scaled.hasItsFactors) this.#alone.push(scaled);
      else if (plan) this.#together.push({ dst, src, plan });
    }
  }

  #stays({ unchanged, parts }: Order, target: Device | undefined): boolean {
    const { src } = parts[0];
    const { device } = src.memory;
    if (!unchanged || (target ?? device) !== device) return false;
    const { operation, context } = this.#call;
    const { pinned } = this.#placing;
    return isInPlace(src, device, pinned, poolFor(operation, device, pinned, context));
  }
}

const bytesOf = ({ layout, dtype }: Order): number => layout.numel * dtypeWidth(dtype);

/** Whether the source is already in the kind of memory that is asked for. */
export function isInPlace(
  { memory }: Region,
  device: Device,
  pinned: unknown,
  pool: Pool | undefined,
): boolean {
  return (
    device === memory.device &&
    (pinned === undefined || (pool ? memory.pool === pool : !memory.pinned))
  );
}
