// Makes new tensors from copies of others, as one operation: all of them, or none.
import { copyTogether, type PlannedCopy } from '../copy/copy-all.js';
import { checkHasData, planCopy, type Region } from '../copy/region.js';
import { ScaledCopy, type Scaling, sourcesOf } from '../copy/scaled.js';
import { spanOf } from '../copy/span.js';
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
    const sources = [];
    const kept: number[] = [];
    for (const [index, order] of orders.entries()) {
      const stays = !starting && this.#stays(order, known);
      if (stays || (starting && order.unchanged)) kept.push(index);
      if (stays) continue;
      for (const { src, scaling } of order.parts) {
        sources.push(spanOf(src));
        if (scaling) sources.push(...sourcesOf(scaling).map(spanOf));
      }
    }
    const { reads } = claimOf(context, [], sources);
    const target = starting
      ? [STARTING]
      : known && sources.length > 0
        ? [laneOf(context, known)]
        : [];
    this.claim = { reads: [...reads, ...target], writes: [] };
    for (const index of kept) this.made[index] = (orders[index].unchanged as Tensor).retain();
  }

  *steps(): Steps {
    const { operation, context } = this.#call;
    const { device: like, pinned } = this.#placing;
    const target = like === undefined ? undefined : yield* startDevice(operation, like, context);
    if (pinned && (target ?? CPU) === CPU) {
      yield* startDevice(operation, pinningDevice(context), context);
    }
    const moving = [...this.#orders.entries()].filter(([, order]) => !this.#stays(order, target));
    let batch = moving.reduce((sum, [, order]) => sum + bytesOf(order), 0);
    const copies: PlannedCopy[] = [];
    for (const [index, order] of moving) {
      const { layout, dtype, parts } = order;
      const device = target ?? parts[0].src.memory.device;
      const pool = poolFor(operation, device, pinned, context);
      if (device !== META) for (const { src } of parts) checkHasData(operation, src.memory);
      const nbytes = bytesOf(order);
      const memory = yield* Memory.obtain(operation, device, nbytes, pool, { batch });
      batch -= nbytes;
      this.devices.add(device);
      this.made[index]?.dispose();
      this.made[index] = new Tensor(new Storage(memory, this.#origin), layout, dtype).own(
        undefined,
      );
      for (const { src, dst: view, scaling } of parts) {
        const dst = { memory, layout: view, dtype };
        const scaled = scaling && ScaledCopy.of(operation, dst, src, scaling);
        const plan = scaled?.plan ?? planCopy(operation, dst, src);
        if (scaled && !scaled.hasItsFactors) yield* scaled.steps(this.#call);
        else if (plan) copies.push({ dst, src, plan });
        if (breathe(copies.length)) yield NEXT_TURN;
      }
    }
    if (copies.length > 0) yield* copyTogether(this.#call, copies);
  }

  abandon(): void {
    this.made.forEach((tensor) => void tensor.dispose());
  }

  #stays({ unchanged, parts: [{ src }] }: Order, target: Device | undefined): boolean {
    if (!unchanged) return false;
    const { operation, context } = this.#call;
    const { pinned } = this.#placing;
    const device = target ?? src.memory.device;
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
