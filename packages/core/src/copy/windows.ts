// The fallback that needs only flat reads and writes of both ends: bring a window of the source to
// the host, rearrange it there, and send it on. A destination with gaps is read first, to keep them.

import type { HostSpan } from '../contract/backend.js';
import { innermostFirst } from '../layout/layout.js';
import { interleavedDims } from '../layout/self-overlap.js';
import { GRANULE } from '../memory/block-cache.js';
import { roundUp } from '../memory/pool.js';
import { hostSpan } from '../memory/segments.js';
import { breathe, type Steps, settled, type Wait } from '../order/task.js';
import { host } from '../runtime/container.js';
import { DeviceEnd, type End, FileEnd } from './ends.js';
import type { Leg } from './route.js';

/** The most that one side of a window takes on the host. */
const WINDOW_BYTES = 8 * 2 ** 20;
/** Both sides, and a run widened at both ends. */
export const STAGING_BYTES = 3 * WINDOW_BYTES + 2 * GRANULE;
/** Carrying a gap this small costs less than another call. */
const CHEAP_GAP = 4096;
const RUNS_AT_ONCE = 64;

/** One side of a window as runs of bytes, and where its elements are once the runs are joined. */
class Runs {
  readonly runBytes: number;
  readonly nbytes: number;
  /** In the joined runs: the elements' strides, and the bytes before index 0. */
  readonly strides: number[];
  readonly origin: number;
  /** From index 0 to the first run, and the dimensions that step from run to run, innermost first. */
  readonly #first: number;
  readonly #steps: { size: number; bytes: number }[] = [];

  /** `exact` runs have no gaps, for an end that cannot be read back. */
  constructor(shape: readonly number[], strides: readonly number[], width: number, exact = false) {
    const order = innermostFirst(strides).filter((dim) => shape[dim] > 1 && strides[dim] !== 0);
    // Runs must not overlap, or writing one back would undo another.
    const interleaved = exact ? 0 : interleavedDims(shape, strides, order);
    let [run, total, origin, first] = [1, 1, 0, 0];
    this.strides = [...strides];
    order.forEach((dim, position) => {
      const [size, step] = [shape[dim], Math.abs(strides[dim])];
      const close =
        this.#steps.length === 0 && (exact ? step === run : (step - run) * width <= CHEAP_GAP);
      if (position < interleaved || close) total = run += (size - 1) * step;
      else {
        this.#steps.push({ size, bytes: step * width });
        this.strides[dim] = Math.sign(strides[dim]) * total;
        total *= size;
      }
      if (strides[dim] > 0) return;
      origin -= (size - 1) * this.strides[dim];
      first -= (size - 1) * step;
    });
    this.runBytes = run * width;
    this.nbytes = total * width;
    this.origin = origin * width;
    this.#first = first * width;
  }

  *offsets(depth = this.#steps.length - 1, offset = this.#first): Iterable<number> {
    if (depth < 0) yield offset;
    else {
      const { size, bytes } = this.#steps[depth];
      for (let index = 0; index < size; index++)
        yield* this.offsets(depth - 1, offset + index * bytes);
    }
  }
}

interface Window {
  readonly shape: readonly number[];
  readonly dst: Runs;
  readonly src: Runs;
  readonly dstOffset: number;
  readonly srcOffset: number;
  /** The index at which it starts along the plan's `factorDim`. */
  readonly first: number;
}

/** Halving the longest dimension keeps the runs of both sides long, but a sequence must keep its order. */
function dimToHalve({ dst, src, plan }: Leg, shape: readonly number[]): number {
  const isSequential = (end: End) => end instanceof FileEnd && end.medium.sequential;
  if (!isSequential(dst) && !isSequential(src)) return shape.indexOf(Math.max(...shape));
  const order = innermostFirst(isSequential(dst) ? plan.dstStrides : plan.srcStrides);
  return order.findLast((dim) => shape[dim] > 1) as number;
}

function* windowsOf(
  leg: Leg,
  shape: number[],
  dstOffset = 0,
  srcOffset = 0,
  first = 0,
): Iterable<Window> {
  const { plan } = leg;
  const dst = new Runs(shape, plan.dstStrides, plan.dstWidth, leg.dst instanceof FileEnd);
  const src = new Runs(shape, plan.srcStrides, plan.srcWidth);
  if (Math.max(dst.nbytes, src.nbytes) <= WINDOW_BYTES) {
    yield { shape, dst, src, dstOffset, srcOffset, first };
    return;
  }
  const dim = dimToHalve(leg, shape);
  const half = Math.ceil(shape[dim] / 2);
  yield* windowsOf(leg, shape.with(dim, half), dstOffset, srcOffset, first);
  yield* windowsOf(
    leg,
    shape.with(dim, shape[dim] - half),
    dstOffset + half * plan.dstStrides[dim] * plan.dstWidth,
    srcOffset + half * plan.srcStrides[dim] * plan.srcWidth,
    dim === plan.factorDim ? first + half : first,
  );
}

type Way = 'send' | 'receive';

function* move(way: Way, end: End, runs: Runs, at: number, address: number, spare: number): Steps {
  const widen = end instanceof DeviceEnd && end.alignment > 1;
  const moving: Wait[] = [];
  let index = 0;
  try {
    for (const offset of runs.offsets()) {
      const span = hostSpan(address + index * runs.runBytes, runs.runBytes);
      if (widen) yield* moveWidened(way, end, span, at + offset, spare);
      else moving.push(end[way](span, at + offset));
      if (moving.length > RUNS_AT_ONCE) yield moving.shift();
      yield breathe(index++);
    }
    while (moving.length > 0) yield moving.shift();
  } finally {
    for (const run of moving) yield* settled(run);
    if (end instanceof DeviceEnd) yield end.lane.end();
  }
}

/** Blocks start and end on any alignment, so the extra bytes are always this storage's own. */
function* moveWidened(
  way: Way,
  end: DeviceEnd,
  span: HostSpan,
  offset: number,
  spare: number,
): Steps {
  const lead = (end.offset + offset) % end.alignment;
  const wide = hostSpan(spare, roundUp(lead + span.nbytes, end.alignment));
  const { address, nbytes } = span;
  if (way === 'send' || wide.nbytes > nbytes) {
    yield end.send(wide, offset - lead);
    yield end.lane.end();
  }
  if (way === 'send') return yield host().copyBytes(address, spare + lead, nbytes, false);
  yield host().copyBytes(spare + lead, address, nbytes, false);
  end.receive(wide, offset - lead);
  yield end.lane.end();
}

/** Whether writing by windows must read the destination too. */
export function readsDestination({ plan }: Leg, dst: DeviceEnd): boolean {
  const extent = plan.shape.reduce((sum, size, dim) => sum + (size - 1) * plan.dstStrides[dim], 1);
  if (extent > plan.count) return true;
  const nbytes = plan.count * plan.dstWidth;
  const oneWindow =
    Math.max(nbytes, new Runs(plan.shape, plan.srcStrides, plan.srcWidth).nbytes) <= WINDOW_BYTES;
  return !oneWindow || dst.offset % dst.alignment !== 0 || nbytes % dst.alignment !== 0;
}

/** `staging` is the address of `STAGING_BYTES` of host memory. */
export function* copyByWindows(leg: Leg, staging: number, checkAbort: () => void): Steps {
  const { plan } = leg;
  const [from, to, spare] = [0, 1, 2].map((index) => staging + index * WINDOW_BYTES);
  for (const { shape, dst, src, dstOffset, srcOffset, first } of windowsOf(leg, plan.shape)) {
    checkAbort();
    const inWindow = plan.part(
      shape,
      { strides: dst.strides, dtype: plan.dstDType },
      { strides: src.strides, dtype: plan.srcDType },
      first,
    );
    yield* move('send', leg.src, src, srcOffset, from, spare);
    if (inWindow.count * plan.dstWidth < dst.nbytes)
      yield* move('send', leg.dst, dst, dstOffset, to, spare);
    yield inWindow.onHost(to, from + src.origin);
    yield* move('receive', leg.dst, dst, dstOffset, to, spare);
  }
}
