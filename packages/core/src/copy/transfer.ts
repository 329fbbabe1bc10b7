// Runs copies along their routes. All that can be refused is asked for before anything is written.
import type { HostSpan } from '../contract/backend.js';
import type { HostJob } from '../contract/host.js';
import { Memory } from '../memory/memory.js';
import { pinnedPool } from '../memory/pinned.js';
import type { Pool } from '../memory/pool.js';
import { hostSpan } from '../memory/segments.js';
import { breathe, type Steps } from '../order/task.js';
import { CPU, type Device } from '../runtime/device.js';
import { DeviceEnd, type End, HostEnd } from './ends.js';
import type { Piece } from './packing.js';
import { type Chunk, runPipeline } from './pipeline.js';
import { Plan } from './plan.js';
import { Ring } from './ring.js';
import { chooseRoute, type Leg, type Route } from './route.js';
import { copyByWindows, WINDOW_BYTES } from './windows.js';

export interface TransferHooks {
  /** Throws to stop the transfer. */
  checkAbort?: (() => void) | undefined;
  /** A leg's destination is about to change, perhaps not for the first time. */
  onWrite?: (leg: number) => void;
  /** This many more of a leg's elements have arrived. */
  onProgress?: ((leg: number, elements: number) => void) | undefined;
}

export function copyDirectly({ dst, src, plan }: Leg): HostJob {
  if (dst instanceof HostEnd) return plan.onHost(dst.address, (src as HostEnd).address);
  (dst as DeviceEnd).copyFrom(src as DeviceEnd, plan);
  return undefined;
}

/** Ends when the host side is safe. No leg may write what another reads or writes. */
export function* transfer(operation: string, legs: readonly Leg[], hooks: TransferHooks): Steps {
  const run = new Transfer(operation, legs, hooks);
  try {
    yield* run.prepare();
    yield* run.move();
  } finally {
    run.release();
  }
}

class Transfer {
  readonly #operation: string;
  readonly #legs: readonly Leg[];
  readonly #hooks: TransferHooks;
  readonly #routes: Route[] = [];
  readonly #rings = new Map<Pool, Ring>();
  /** One piece for each device, as large as the largest need: its uses never overlap. */
  readonly #scratch = new Map<Device, Memory>();

  constructor(operation: string, legs: readonly Leg[], hooks: TransferHooks) {
    this.#operation = operation;
    this.#legs = legs;
    this.#hooks = hooks;
  }

  *prepare(): Steps {
    const legs = this.#legs;
    const total = legs.reduce((sum, { plan }) => sum + wireBytes(plan), 0);
    const needs = new Map<Device, number>();
    const need = (device: Device, nbytes: number) =>
      needs.set(device, Math.max(needs.get(device) ?? 0, nbytes));
    for (const [index, leg] of legs.entries()) {
      yield breathe(index);
      const route = chooseRoute(leg, total);
      this.#routes.push(route);
      if (route.kind === 'direct') continue;
      if (route.kind === 'windows') {
        need(CPU, 2 * WINDOW_BYTES);
        continue;
      }
      for (const { pack, unpack, nbytes } of route.cut.boxes) {
        if (leg.src instanceof DeviceEnd && !pack.flat) need(leg.src.memory.device, nbytes);
        if (leg.dst instanceof DeviceEnd && !unpack.flat) need(leg.dst.memory.device, nbytes);
      }
      const pool = route.kind === 'staged' && stagingPool(leg);
      if (pool && !this.#rings.has(pool)) {
        this.#rings.set(pool, yield* Ring.open(this.#operation, pool));
      }
    }
    for (const [device, nbytes] of needs) {
      this.#scratch.set(device, yield* Memory.obtain(this.#operation, device, nbytes));
    }
  }

  *move(): Steps {
    const checkAbort = this.#hooks.checkAbort ?? (() => {});
    yield* runPipeline(this.#chunks(), checkAbort);
    for (const [index, leg] of this.#legs.entries()) {
      if (this.#routes[index].kind !== 'windows') continue;
      checkAbort();
      this.#hooks.onWrite?.(index);
      yield* copyByWindows(leg, (this.#scratch.get(CPU) as Memory).address, checkAbort);
      this.#hooks.onProgress?.(index, leg.plan.count);
    }
  }

  release(): void {
    for (const memory of this.#scratch.values()) memory.release();
    for (const ring of this.#rings.values()) ring.close();
  }

  *#chunks(): Iterable<Chunk> {
    for (const [index, leg] of this.#legs.entries()) {
      const route = this.#routes[index];
      if (route.kind === 'windows') continue;
      if (route.kind === 'direct') {
        yield this.#oneCall(index, leg.plan.count, () => copyDirectly(leg));
        continue;
      }
      this.#giveScratch(leg.src);
      this.#giveScratch(leg.dst);
      for (const piece of route.cut.pieces()) {
        if (route.kind === 'peer') {
          yield this.#oneCall(index, piece.box.unpack.count, () => sendToPeer(leg, piece));
        } else if (route.kind === 'staged') yield this.#staged(index, piece);
        else yield this.#unstaged(index, piece);
      }
    }
  }

  #giveScratch(end: End): void {
    if (!(end instanceof DeviceEnd)) return;
    const memory = this.#scratch.get(end.memory.device);
    if (memory) end.scratch = new DeviceEnd(memory, 0, end.lane);
  }

  #staged(index: number, { box, dstOffset, srcOffset }: Piece): Chunk {
    const leg = this.#legs[index];
    const { dst, src } = leg;
    return {
      ring: this.#rings.get(stagingPool(leg)),
      send: (slot) => finishing(src, src.send(hostSpan(slot, box.nbytes), srcOffset, box.pack)),
      receive: (slot) => {
        this.#hooks.onWrite?.(index);
        return received(dst, hostSpan(slot, box.nbytes), dstOffset, box.unpack);
      },
      detached: dst instanceof DeviceEnd,
      onDone: this.#progress(index, box.unpack.count),
    };
  }

  #unstaged(index: number, { box, dstOffset, srcOffset }: Piece): Chunk {
    const { dst, src } = this.#legs[index];
    const spanOf = (end: HostEnd, offset: number) => hostSpan(end.address + offset, box.nbytes);
    return this.#oneCall(index, box.unpack.count, () =>
      src instanceof HostEnd
        ? received(dst, spanOf(src, srcOffset), dstOffset, box.unpack)
        : finishing(src, src.send(spanOf(dst as HostEnd, dstOffset), srcOffset, box.pack)),
    );
  }

  /** A chunk that needs no slot. */
  #oneCall(index: number, elements: number, call: () => HostJob): Chunk {
    return {
      ring: undefined,
      send: () => {
        this.#hooks.onWrite?.(index);
        return call();
      },
      receive: () => undefined,
      detached: false,
      onDone: this.#progress(index, elements),
    };
  }

  #progress(index: number, elements: number): (() => void) | undefined {
    const { onProgress } = this.#hooks;
    return onProgress && (() => onProgress(index, elements));
  }
}

const wireBytes = (plan: Plan): number => plan.count * Math.min(plan.dstWidth, plan.srcWidth);

function stagingPool({ dst, src }: Leg): Pool {
  const pinnedFor = (end: End) => (end instanceof DeviceEnd ? pinnedPool(end.driver) : undefined);
  return pinnedFor(dst) ?? pinnedFor(src) ?? CPU.pool;
}

/** When an end is done with the wire that it was just given. */
const finishing = (end: End, job: HostJob): HostJob =>
  end instanceof DeviceEnd ? end.lane.end() : job;

function received(dst: End, wire: HostSpan, offset: number, unpack: Plan): HostJob {
  try {
    return finishing(dst, dst.receive(wire, offset, unpack));
  } catch (error) {
    // The upload may have been queued before its unpacking failed, and still be reading the wire.
    if (dst instanceof DeviceEnd) dst.lane.synchronize();
    throw error;
  }
}

function sendToPeer({ dst, src }: Leg, { box, dstOffset, srcOffset }: Piece): undefined {
  const run = { strides: [1], dtype: box.pack.dstDType };
  const packed = (src as DeviceEnd).packed(srcOffset, box.pack);
  (dst as DeviceEnd).unpacking(dstOffset, box.unpack, (wire) =>
    wire.copyFrom(packed, new Plan([box.pack.count], run, run)),
  );
}
