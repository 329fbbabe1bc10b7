// A copy that cannot be done in one step goes by way of a wire: a run of bytes with no gaps. The
// source packs its elements onto the wire, and the destination unpacks them.
import { type DType, dtypeWidth } from '../dtype.js';
import { innermostFirst, packedStrides } from '../layout/layout.js';
import { Plan } from './plan.js';

/** What the wire looks like. */
export interface Packing {
  readonly dtype: DType;
  /** The side whose memory order it has. */
  readonly order: 'src' | 'dst';
  /** Whether it spells out the repeats of a broadcast, which are otherwise left to the destination. */
  readonly expanded: boolean;
  /** The side that applies any scale and bias. The wire has the other side's dtype. */
  readonly scaledBy: 'src' | 'dst';
}

/** The two halves of the copy of one box of elements. */
export interface Box {
  readonly pack: Plan;
  readonly unpack: Plan;
  /** On the wire. */
  readonly nbytes: number;
}

/** A box, and the bytes from the whole plan's index 0 to its own. */
export interface Piece {
  readonly box: Box;
  readonly dstOffset: number;
  readonly srcOffset: number;
}

export const likeSource = (plan: Plan): Packing => ({
  dtype: plan.srcDType,
  order: 'src',
  expanded: false,
  scaledBy: 'dst',
});

export const likeDestination = (plan: Plan): Packing => ({
  dtype: plan.dstDType,
  order: 'dst',
  expanded: true,
  scaledBy: 'src',
});

export function fewestBytes(plan: Plan, order: Packing['order']): Packing {
  const { dstWidth, srcWidth } = plan;
  // Where it makes no difference to the wire, the side that rearranges also scales.
  const early = dstWidth === srcWidth ? plan.isScaled && order === 'dst' : dstWidth < srcWidth;
  return { ...(early ? likeDestination(plan) : likeSource(plan)), order, expanded: false };
}

/** A plan cut into boxes that each fit a wire. All are alike, but for a last one in each row. */
export class Cut {
  readonly boxes: readonly Box[];
  readonly #plan: Plan;
  /** The dimension that is cut into steps, then those outside it, which are taken one by one. */
  readonly #outer: readonly number[];
  readonly #step: number;
  /** Makes one of `boxes`, for a piece that starts at some index of the plan's `factorDim`. */
  readonly #boxFrom: (which: number, first: number) => Box;

  constructor(plan: Plan, packing: Packing, maxBytes: number) {
    const varies = (dim: number) =>
      plan.srcStrides[dim] !== 0 || (dim === plan.factorDim && packing.scaledBy === 'src');
    const order = innermostFirst(
      packing.order === 'src' ? plan.srcStrides : plan.dstStrides,
    ).filter((dim) => packing.expanded || varies(dim));
    let room = Math.floor(maxBytes / dtypeWidth(packing.dtype));
    let inner = 0;
    for (; inner < order.length && plan.shape[order[inner]] <= room; inner++) {
      room = Math.floor(room / plan.shape[order[inner]]);
    }
    const [cutDim, ...outside] = order.slice(inner);
    const shapeWith = (length: number) =>
      plan.shape.map((size, dim) => (dim === cutDim ? length : outside.includes(dim) ? 1 : size));
    const rest = cutDim === undefined ? 0 : plan.shape[cutDim] % room;
    const shapes = (rest > 0 ? [room, rest] : [room]).map(shapeWith);
    this.#boxFrom = (which, first) => boxOf(plan, shapes[which], order, packing, first);
    this.boxes = shapes.map((_, which) => this.#boxFrom(which, 0));
    this.#plan = plan;
    this.#outer = order.slice(inner);
    this.#step = room;
  }

  /** Whether every piece starts a multiple of `alignment` bytes from the first, on one side. */
  keepsAlignment(side: 'dst' | 'src', alignment: number): boolean {
    const { strides, dtype } = this.#plan[side];
    return this.#outer.every(
      (dim, depth) =>
        (strides[dim] * dtypeWidth(dtype) * (depth === 0 ? this.#step : 1)) % alignment === 0,
    );
  }

  *pieces(
    depth = this.#outer.length - 1,
    dstOffset = 0,
    srcOffset = 0,
    first = 0,
  ): Iterable<Piece> {
    if (depth < 0) {
      yield { box: this.boxes[0], dstOffset, srcOffset };
      return;
    }
    const { shape, dstStrides, srcStrides, dstWidth, srcWidth, factorDim } = this.#plan;
    const dim = this.#outer[depth];
    for (let index = 0; index < shape[dim]; index += depth === 0 ? this.#step : 1) {
      const dst = dstOffset + index * dstStrides[dim] * dstWidth;
      const src = srcOffset + index * srcStrides[dim] * srcWidth;
      const factor = dim === factorDim ? index : first;
      if (depth > 0) yield* this.pieces(depth - 1, dst, src, factor);
      else {
        const which = index + this.#step > shape[dim] ? 1 : 0;
        const box = factor === 0 ? this.boxes[which] : this.#boxFrom(which, factor);
        yield { box, dstOffset: dst, srcOffset: src };
      }
    }
  }
}

/** The ends are already at the plan's index 0, so neither half is shifted any further. */
function boxOf(
  plan: Plan,
  shape: number[],
  order: readonly number[],
  { dtype, scaledBy }: Packing,
  first: number,
): Box {
  if (plan.flat && shape[0] === plan.count)
    return { pack: plan, unpack: plan, nbytes: plan.count * plan.dstWidth };
  const wire = { strides: packedStrides(shape, order), dtype };
  const distinct = shape.map((size, dim) => (wire.strides[dim] === 0 ? 1 : size));
  const [pack, unpack] =
    scaledBy === 'src'
      ? [plan.part(distinct, wire, plan.src, first), new Plan(shape, plan.dst, wire)]
      : [new Plan(distinct, wire, plan.src), plan.part(shape, plan.dst, wire, first)];
  return { pack, unpack, nbytes: pack.count * pack.dstWidth };
}
