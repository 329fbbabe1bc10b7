// Runs copies along their routes. All that can be refused is asked for before anything is written.
import { Memory } from '../memory/memory.js';
import { pinnedPool } from '../memory/pinned.js';
import type { Pool } from '../memory/pool.js';
import type { Call } from '../order/call.js';
import { cannotBlock } from '../order/cannot-block.js';
import { breathe, type Steps } from '../order/task.js';
import { host } from '../runtime/container.js';
import { CPU, type Device } from '../runtime/device.js';
import { tracer } from '../trace/tracer.js';
import { Bundle } from './bundle.js';
import { describePassages } from './describe-route.js';
import { DeviceEnd, type End, FileEnd, HostEnd, readBackFrom } from './ends.js';
import { chunksOf, isStream, needsOf, type Passage } from './passage.js';
import { type Chunk, DEPTHS, type Depth, runPipeline } from './pipeline.js';
import type { Plan } from './plan.js';
import { Ring } from './ring.js';
import { chooseRoute, chunkBytesFor, type Leg } from './route.js';
import { copyByWindows, readsDestination, STAGING_BYTES } from './windows.js';

export interface TransferHooks {
  /** Throws to stop the transfer, as the call's signal does. */
  checkAbort?: () => void;
  /** A leg's destination is about to change, perhaps not for the first time. */
  onWrite?: (leg: number) => void;
  /** This many more of a leg's elements have arrived. */
  onProgress?: (leg: number, elements: number) => void;
}

/** From here on, an async download is worth a stream of its own. */
const SIDE_LANE_BYTES = 4 * 2 ** 20;
/**
 * Ordinary stores keep the ring in the shared cache, and leave main memory to the source. But they need
 * more threads to fill the link, and cost about 2 ms at the ends of a transfer.
 */
const CACHED_STAGING = { nbytes: 768 * 2 ** 20, threads: 12 };

/** Ends when the host side is safe. No leg may write what another reads or writes. */
export function* transfer(call: Call, legs: readonly Leg[], hooks: TransferHooks): Steps {
  const run = new Transfer(call, hooks);
  const finish = tracer?.begin(call.operation, 'transfer');
  try {
    yield* run.route(legs);
    yield* run.obtainMeans();
    yield* run.move();
  } finally {
    run.release();
    finish?.(describePassages(run.passages));
  }
}

class Transfer {
  readonly passages: Passage[] = [];
  readonly #call: Call;
  readonly #hooks: TransferHooks;
  readonly #rings = new Map<object, Ring>();
  /** One piece for each device, as large as the largest need: its uses never overlap. */
  readonly #scratch = new Map<Device, Memory>();

  constructor(call: Call, hooks: TransferHooks) {
    this.#call = call;
    this.#hooks = hooks;
  }

  *route(given: readonly Leg[]): Steps {
    const { operation, blocking } = this.#call;
    const total = given.reduce((sum, { plan }) => sum + wireBytes(plan), 0);
    const legs = !blocking && total >= SIDE_LANE_BYTES ? given.map(downloadingAside) : given;
    const chunkBytes = chunkBytesFor(total);
    const cached = total >= CACHED_STAGING.nbytes && host().threads >= CACHED_STAGING.threads;
    for (let index = 0; index < legs.length; ) {
      const leg = legs[index];
      const bundle = Bundle.from(legs, index, chunkBytes);
      const route = bundle ? ({ kind: 'bundled', bundle } as const) : chooseRoute(leg, chunkBytes);
      const passage = { index, leg, route };
      if (leg.dst instanceof HostEnd) leg.dst.streaming = total >= host().cacheBytes;
      if (leg.src instanceof HostEnd) leg.src.sendsCached = cached;
      if (blocking) checkCanBlock(operation, passage);
      this.passages.push(passage);
      const count = bundle?.members.length ?? 1;
      yield breathe(index, count);
      index += count;
    }
  }

  *obtainMeans(): Steps {
    const { operation } = this.#call;
    const scratch = new Map<Device, number>();
    const slots = new Map<object, Pool>();
    let slotBytes = 0;
    const need = (device: Device, nbytes: number) =>
      scratch.set(device, Math.max(scratch.get(device) ?? 0, nbytes));
    for (const passage of this.passages) {
      const { leg, route } = passage;
      if (route.kind === 'windows') need(CPU, STAGING_BYTES);
      const needs = needsOf(passage);
      if (!needs) continue;
      if (needs.packs && leg.src instanceof DeviceEnd) need(leg.src.memory.device, needs.nbytes);
      if (needs.unpacks && leg.dst instanceof DeviceEnd) need(leg.dst.memory.device, needs.nbytes);
      if (!needs.slot) continue;
      slots.set(this.#ringKey(leg), stagingPool(leg));
      slotBytes = Math.max(slotBytes, needs.nbytes);
    }
    for (const [key, pool] of slots) {
      this.#rings.set(key, yield* Ring.open(operation, pool, key, slotBytes));
    }
    for (const [device, nbytes] of scratch) {
      this.#scratch.set(device, yield* Memory.obtain(operation, device, nbytes));
    }
  }

  *move(): Steps {
    const checkAbort = () => {
      this.#call.signal?.throwIfAborted();
      this.#hooks.checkAbort?.();
    };
    // A stream's bytes come in order, so its legs cannot be taken out of turn.
    let start = 0;
    for (const [at, { index, leg, route }] of this.passages.entries()) {
      if (route.kind !== 'windows') continue;
      yield* this.#pipe(this.passages.slice(start, at), checkAbort);
      start = at + 1;
      checkAbort();
      this.#hooks.onWrite?.(index);
      yield* copyByWindows(leg, (this.#scratch.get(CPU) as Memory).address, checkAbort);
      this.#hooks.onProgress?.(index, leg.plan.count);
    }
    yield* this.#pipe(this.passages.slice(start), checkAbort);
  }

  release(): void {
    for (const memory of this.#scratch.values()) memory.release();
    for (const ring of this.#rings.values()) ring.close();
    if (this.#rings.has(this)) Ring.releaseIdle(this);
  }

  *#pipe(passages: readonly Passage[], checkAbort: () => void): Steps {
    if (passages.length === 0) return;
    yield* runPipeline(this.#chunks(passages), this.#depthFor(passages[0].leg), checkAbort);
  }

  /**
   * A blocking call must be able to clear any slot of its ring, so async-only reads share another.
   * A stream may stall for ever, or until another transfer has run, so it has one of its own.
   */
  #ringKey(leg: Leg): object {
    if (isStream(leg.src) || isStream(leg.dst)) return this;
    return readsOnlyAsync(leg.src) ? leg.src.driver.backend : stagingPool(leg);
  }

  #depthFor({ src, dst }: Leg): Depth {
    if (!(src instanceof FileEnd)) return DEPTHS.balanced;
    return dst instanceof HostEnd ? DEPTHS.fileToHost : DEPTHS.fromFile;
  }

  *#chunks(passages: readonly Passage[]): Iterable<Chunk> {
    const { onWrite = ignore, onProgress = ignore } = this.#hooks;
    for (const passage of passages) {
      const { leg } = passage;
      this.#giveScratch(leg.src);
      this.#giveScratch(leg.dst);
      const ring = needsOf(passage)?.slot ? this.#rings.get(this.#ringKey(leg)) : undefined;
      yield* chunksOf(passage, { ring, onWrite, onProgress });
    }
  }

  #giveScratch(end: End): void {
    if (!(end instanceof DeviceEnd)) return;
    const memory = this.#scratch.get(end.memory.device);
    if (memory) end.scratch = new DeviceEnd(memory, 0, end.lane);
  }
}

const ignore = (): void => {};

const wireBytes = (plan: Plan): number => plan.count * Math.min(plan.dstWidth, plan.srcWidth);

/** The link runs both ways at once, but one stream does not. */
function downloadingAside(leg: Leg): Leg {
  const { dst, src } = leg;
  if (!(src instanceof DeviceEnd) || dst instanceof DeviceEnd || !src.lane.hasStream) return leg;
  return { ...leg, src: new DeviceEnd(src.memory, src.offset, src.lane.branch(), src.track) };
}

const readsOnlyAsync = (end: End): end is DeviceEnd =>
  end instanceof DeviceEnd && !end.readsBlocking;

function checkCanBlock(operation: string, { leg, route: { kind } }: Passage): void {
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
