// Runs copies along their routes. All that can be refused is asked for before anything is written.
import type { HostSpan } from '../contract/backend.js';
import type { HostJob } from '../contract/host.js';
import { Memory } from '../memory/memory.js';
import { pinnedPool } from '../memory/pinned.js';
import type { Pool } from '../memory/pool.js';
import { hostSpan } from '../memory/segments.js';
import type { Call } from '../order/call.js';
import { cannotBlock } from '../order/cannot-block.js';
import { breathe, type Steps, type Wait } from '../order/task.js';
import { CPU, type Device } from '../runtime/device.js';
import { DeviceEnd, type End, FileEnd, HostEnd, readBackFrom } from './ends.js';
import type { Piece } from './packing.js';
import { type Chunk, DEPTHS, type Depth, runPipeline } from './pipeline.js';
import { Plan } from './plan.js';
import { Ring, releaseRing } from './ring.js';
import { chooseRoute, chunkBytesFor, type Leg, type Route, type WireRoute } from './route.js';
import { copyByWindows, readsDestination, STAGING_BYTES } from './windows.js';

export interface TransferHooks {
  /** Throws to stop the transfer, as the call's signal does. */
  checkAbort?: () => void;
  /** A leg's destination is about to change, perhaps not for the first time. */
  onWrite?: (leg: number) => void;
  /** This many more of a leg's elements have arrived. */
  onProgress?: (leg: number, elements: number) => void;
}

const STREAMING_BYTES = 32 * 2 ** 20;

export function copyDirectly({ dst, src, plan }: Leg): HostJob {
  if (dst instanceof HostEnd) return plan.onHost(dst.address, (src as HostEnd).address);
  (dst as DeviceEnd).copyFrom(src as DeviceEnd, plan);
  return undefined;
}

/** Ends when the host side is safe. No leg may write what another reads or writes. */
export function* transfer(call: Call, legs: readonly Leg[], hooks: TransferHooks): Steps {
  const run = new Transfer(call, legs, hooks);
  try {
    yield* run.prepare();
    yield* run.move();
  } finally {
    run.release();
  }
}

class Transfer {
  readonly #call: Call;
  readonly #legs: readonly Leg[];
  readonly #hooks: TransferHooks;
  readonly #routes: Route[] = [];
  readonly #rings = new Map<object, Ring>();
  /** One piece for each device, as large as the largest need: its uses never overlap. */
  readonly #scratch = new Map<Device, Memory>();

  constructor(call: Call, legs: readonly Leg[], hooks: TransferHooks) {
    this.#call = call;
    this.#legs = legs;
    this.#hooks = hooks;
  }

  *prepare(): Steps {
    const { operation, blocking } = this.#call;
    const total = this.#legs.reduce((sum, { plan }) => sum + wireBytes(plan), 0);
    const chunkBytes = chunkBytesFor(total);
    const needs = new Map<Device, number>();
    for (const [index, leg] of this.#legs.entries()) {
      yield breathe(index);
      const route = chooseRoute(leg, chunkBytes);
      this.#routes.push(route);
      if (leg.dst instanceof HostEnd) leg.dst.streaming = total >= STREAMING_BYTES;
      if (blocking) checkCanBlock(operation, leg, route);
      for (const [device, nbytes] of scratchFor(leg, route)) {
        needs.set(device, Math.max(needs.get(device) ?? 0, nbytes));
      }
      const key = route.kind === 'staged' && this.#ringKey(leg);
      if (key && !this.#rings.has(key)) {
        this.#rings.set(key, yield* Ring.open(operation, stagingPool(leg), key));
      }
    }
    for (const [device, nbytes] of needs) {
      this.#scratch.set(device, yield* Memory.obtain(operation, device, nbytes));
    }
  }

  *move(): Steps {
    const checkAbort = () => {
      this.#call.signal?.throwIfAborted();
      this.#hooks.checkAbort?.();
    };
    for (let start = 0; start < this.#legs.length; ) {
      let index = start;
      while (index < this.#legs.length && this.#routes[index].kind !== 'windows') index++;
      yield* runPipeline(this.#chunks(start, index), this.#depthFrom(start), checkAbort);
      start = index + 1;
      const leg = this.#legs[index];
      if (!leg) return;
      checkAbort();
      this.#hooks.onWrite?.(index);
      yield* copyByWindows(leg, (this.#scratch.get(CPU) as Memory).address, checkAbort);
      this.#hooks.onProgress?.(index, leg.plan.count);
    }
  }

  release(): void {
    for (const memory of this.#scratch.values()) memory.release();
    for (const ring of this.#rings.values()) ring.close();
    releaseRing(this);
  }

  /**
   * A blocking call must be able to clear any slot of its ring, so async-only reads share another.
   * A stream may stall for ever, or until another transfer has run, so it has one of its own.
   */
  #ringKey(leg: Leg): object {
    if (isStream(leg.src) || isStream(leg.dst)) return this;
    return readsOnlyAsync(leg.src) ? leg.src.driver.backend : stagingPool(leg);
  }

  #depthFrom(index: number): Depth {
    if (!(this.#legs[index].src instanceof FileEnd)) return DEPTHS.balanced;
    return this.#rings.size > 0 ? DEPTHS.fromFile : DEPTHS.fileToHost;
  }

  *#chunks(start: number, end: number): Iterable<Chunk> {
    for (let index = start; index < end; index++) {
      const leg = this.#legs[index];
      const route = this.#routes[index] as Exclude<Route, { kind: 'windows' }>;
      if (route.kind === 'direct') {
        yield this.#oneCall(index, leg.plan.count, 'send', () => copyDirectly(leg));
        continue;
      }
      this.#giveScratch(leg.src);
      this.#giveScratch(leg.dst);
      for (const piece of route.cut.pieces()) yield this.#chunkOf(index, route, piece);
    }
  }

  #giveScratch(end: End): void {
    if (!(end instanceof DeviceEnd)) return;
    const memory = this.#scratch.get(end.memory.device);
    if (memory) end.scratch = new DeviceEnd(memory, 0, end.lane);
  }

  #chunkOf(index: number, route: WireRoute, { box, dstOffset, srcOffset }: Piece): Chunk {
    const leg = this.#legs[index];
    const { dst, src } = leg;
    const pack = route.packs ? box.pack : undefined;
    const unpack = route.unpacks ? box.unpack : undefined;
    const send = (address: number) => sent(src, hostSpan(address, box.nbytes), srcOffset, pack);
    const receive = (address: number) =>
      received(dst, hostSpan(address, box.nbytes), dstOffset, unpack);
    const elements = box.unpack.count;
    // Each end acts in the step that it would if the chunk were staged, which keeps sequences in order.
    if (route.kind === 'unstaged' && src instanceof HostEnd) {
      return this.#oneCall(index, elements, 'receive', () => receive(src.address + srcOffset));
    }
    if (route.kind === 'unstaged' && dst instanceof HostEnd) {
      return this.#oneCall(index, elements, 'send', () => send(dst.address + dstOffset));
    }
    if (route.kind === 'peer') {
      const run = { strides: [1], dtype: box.pack.dstDType };
      const flat = new Plan([box.pack.count], run, run);
      return this.#oneCall(index, elements, 'send', (): undefined => {
        const packed = (src as DeviceEnd).packed(srcOffset, pack);
        (dst as DeviceEnd).unpacking(dstOffset, unpack, (wire) => wire.copyFrom(packed, flat));
      });
    }
    return {
      ring: this.#rings.get(this.#ringKey(leg)),
      send,
      receive: (slot) => {
        this.#hooks.onWrite?.(index);
        return receive(slot);
      },
      detached: dst instanceof DeviceEnd && !isStream(src),
      onDone: () => this.#hooks.onProgress?.(index, elements),
    };
  }

  /** A chunk that needs no slot. */
  #oneCall(index: number, elements: number, step: 'send' | 'receive', call: () => Wait): Chunk {
    const write = () => {
      this.#hooks.onWrite?.(index);
      return call();
    };
    return {
      ring: undefined,
      send: () => (step === 'send' ? write() : undefined),
      receive: () => (step === 'receive' ? write() : undefined),
      detached: false,
      onDone: () => this.#hooks.onProgress?.(index, elements),
    };
  }
}

const wireBytes = (plan: Plan): number => plan.count * Math.min(plan.dstWidth, plan.srcWidth);

function* scratchFor({ dst, src }: Leg, route: Route): Iterable<[Device, number]> {
  if (route.kind === 'direct') return;
  if (route.kind === 'windows') return yield [CPU, STAGING_BYTES];
  const [{ nbytes }] = route.cut.boxes;
  if (route.packs && src instanceof DeviceEnd) yield [src.memory.device, nbytes];
  if (route.unpacks && dst instanceof DeviceEnd) yield [dst.memory.device, nbytes];
}

const readsOnlyAsync = (end: End): end is DeviceEnd =>
  end instanceof DeviceEnd && !end.readsBlocking;

function checkCanBlock(operation: string, leg: Leg, { kind }: Route): void {
  const { dst, src } = leg;
  if (kind === 'direct' || kind === 'peer') return;
  if (readsOnlyAsync(src)) throw cannotBlock(operation, readBackFrom(src.driver));
  if (kind === 'windows' && readsOnlyAsync(dst) && readsDestination(leg, dst)) {
    throw cannotBlock(operation, readBackFrom(dst.driver));
  }
}

function stagingPool({ dst, src }: Leg): Pool {
  const pinnedFor = (end: End) => (end instanceof DeviceEnd ? pinnedPool(end.driver) : undefined);
  return pinnedFor(dst) ?? pinnedFor(src) ?? CPU.pool;
}

const isStream = (end: End): boolean => end instanceof FileEnd && end.medium.promiseOnly === true;

/** Returns the point when the source has filled the wire. */
const sent = (src: End, wire: HostSpan, offset: number, pack?: Plan): Wait =>
  src.send(wire, offset, pack) ?? (src instanceof DeviceEnd ? src.lane.end() : undefined);

/** Returns the point when the destination is done with the wire. */
function received(dst: End, wire: HostSpan, offset: number, unpack?: Plan): Wait {
  if (!(dst instanceof DeviceEnd)) return dst.receive(wire, offset, unpack);
  try {
    dst.receive(wire, offset, unpack);
  } catch (error) {
    // The upload may have been queued before its unpacking failed, and still be reading the wire.
    dst.lane.synchronize();
    throw error;
  }
  return dst.lane.end();
}
