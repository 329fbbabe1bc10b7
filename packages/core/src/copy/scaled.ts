// A copy with a scale and a bias: bring them to where the arithmetic runs, then take the usual path.
import { Layout } from '../layout/layout.js';
import { broadcastStrides, narrow } from '../layout/views.js';
import { BorrowedMemory, Memory } from '../memory/memory.js';
import {
  blockingCall,
  type Call,
  claimOf,
  completion,
  runAsync,
  runBlocking,
} from '../order/call.js';
import type { Claim } from '../order/operation.js';
import type { Steps } from '../order/task.js';
import type { Device } from '../runtime/device.js';
import type { Driver } from '../runtime/driver.js';
import { copyPlanned, copySteps, legOf } from './copy.js';
import type { Plan } from './plan.js';
import { checkHasData, mayOverlap, planCopy, type Region } from './region.js';
import { isDirect } from './route.js';
import { type FactorStore, MOST_INLINE_PAIRS, PlanWithFactors } from './scaled-plan.js';
import { spanOf } from './span.js';

/** The scale and the bias of one call. */
export interface Scaling {
  /** The destination's dimension that picks a pair, if there are several. */
  readonly dim: number | undefined;
  /** In the order of the destination's memory. What tensors hold is not in it yet. */
  readonly pairs: Float32Array<ArrayBuffer>;
  /** Each has one dimension, in the same order. */
  readonly tensors: readonly { readonly values: Region; readonly placeInPair: number }[];
}

export function copyScaled(operation: string, dst: Region, src: Region, scaling: Scaling): void {
  const copy = ScaledCopy.of(operation, dst, src, scaling);
  if (!copy) return;
  if (copy.hasItsFactors) {
    copyPlanned(operation, dst, src, copy.plan);
    return;
  }
  const call = blockingCall(operation);
  runBlocking(call, claimFor(call, dst, src, scaling), copy.steps(call));
}

export async function copyScaledAsync(
  call: Call,
  dst: Region,
  src: Region,
  scaling: Scaling,
): Promise<void> {
  const copy = ScaledCopy.of(call.operation, dst, src, scaling);
  if (!copy) return;
  await runAsync(call, claimFor(call, dst, src, scaling), copy.steps(call));
  await completion(call, dst.memory.device);
}

/** For `length` indices of the destination's dimension `dim`, whose stride is positive. */
export function narrowScaling(
  scaling: Scaling,
  dim: number,
  start: number,
  length: number,
): Scaling {
  if (scaling.dim !== dim) return scaling;
  const tensors = scaling.tensors.map(({ values, placeInPair }) => {
    const { layout } = values;
    const part = layout.numel === 1 ? layout : narrow(layout, 0, start, length);
    return { values: { ...values, layout: part }, placeInPair };
  });
  return { dim, pairs: scaling.pairs.slice(2 * start, 2 * (start + length)), tensors };
}

/** What a copy reads besides its source. */
export const sourcesOf = (scaling: Scaling | undefined): Region[] =>
  scaling?.tensors.map(({ values }) => values) ?? [];

const claimFor = ({ context }: Call, dst: Region, src: Region, scaling: Scaling): Claim =>
  claimOf(context, [spanOf(dst)], [src, ...sourcesOf(scaling)].map(spanOf));

export class ScaledCopy {
  readonly plan: Plan;
  readonly #dst: Region;
  readonly #src: Region;
  readonly #scaling: Scaling;
  readonly #factors: FactorStore;

  /** Checks the copy. Undefined means that there is nothing to move. */
  static of(operation: string, dst: Region, src: Region, scaling: Scaling): ScaledCopy | undefined {
    if (!planCopy(operation, dst, src)) return undefined;
    for (const { memory } of sourcesOf(scaling)) checkHasData(operation, memory);
    return new ScaledCopy(operation, dst, src, scaling);
  }

  private constructor(operation: string, dst: Region, src: Region, scaling: Scaling) {
    const { shape, strides } = dst.layout;
    this.#dst = dst;
    this.#src = src;
    this.#scaling = scaling;
    this.#factors = { pairs: scaling.pairs, tables: new Map() };
    this.plan = new PlanWithFactors(
      shape,
      { strides, dtype: dst.dtype },
      { strides: broadcastStrides(operation, src.layout, shape), dtype: src.dtype },
      scaling.dim,
      this.#factors,
    );
  }

  get hasItsFactors(): boolean {
    return this.#scaling.tensors.length === 0 && this.#devicesWithTables().length === 0;
  }

  /** For an operation whose turn has come on both regions, and on the scaling's tensors. */
  *steps(call: Call): Steps {
    const [dst, src] = [this.#dst, this.#src];
    const devices = this.#devicesWithTables();
    for (const { driver } of devices) yield driver?.prepare();
    try {
      // One kernel needs nothing on the host, which then need not wait for the tensors.
      const isOneKernel =
        devices.length > 0 &&
        !mayOverlap(dst, src, this.plan) &&
        isDirect(legOf(call, dst, src, this.plan));
      if (isOneKernel) yield* this.#readTensors(call, yield* this.#upload(call, src.memory.device));
      else {
        if (this.#scaling.tensors.length > 0) yield* this.#readTensors(call, this.#onHost());
        for (const device of devices) yield* this.#upload(call, device);
      }
      yield* copySteps(call, dst, src, this.plan);
    } finally {
      for (const table of this.#factors.tables.values()) table.release();
    }
  }

  #devicesWithTables(): Device[] {
    if (this.#scaling.pairs.length <= 2 * MOST_INLINE_PAIRS) return [];
    const ends = new Set([this.#src.memory.device, this.#dst.memory.device]);
    return [...ends].filter(({ driver }) => driver?.backend.copyEngine.planScaled);
  }

  #onHost(): Memory {
    return new BorrowedMemory(this.#scaling.pairs.buffer);
  }

  *#upload(call: Call, device: Device): Steps<Memory> {
    const { pairs } = this.#scaling;
    const table = yield* Memory.obtain(call.operation, device, pairs.byteLength);
    this.#factors.tables.set(device.driver as Driver, table);
    const layout = Layout.rowMajor([pairs.length]);
    yield* copyWithin(call, floats(table, layout), floats(this.#onHost(), layout));
    return table;
  }

  *#readTensors(call: Call, table: Memory): Steps {
    const { pairs, tensors } = this.#scaling;
    for (const { values, placeInPair } of tensors) {
      const column = new Layout([pairs.length / 2], [2], placeInPair);
      yield* copyWithin(call, floats(table, column), values);
    }
  }
}

const floats = (memory: Memory, layout: Layout): Region => ({ memory, layout, dtype: 'float32' });

const copyWithin = (call: Call, dst: Region, src: Region): Steps =>
  copySteps(call, dst, src, planCopy(call.operation, dst, src) as Plan);
