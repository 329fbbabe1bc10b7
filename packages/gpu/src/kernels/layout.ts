import type { CopyPlan, DType } from '@tensorferry/core';
import { PACK_BYTES, SECTOR_BYTES, WORD_BYTES } from './launcher.js';

/** One dimension, with its strides in elements. */
export interface Axis {
  readonly size: number;
  readonly dst: number;
  readonly src: number;
  /** Whether its index picks the scale and bias. */
  readonly picksFactor: boolean;
}

/** What a kernel does to each element. */
export interface Operation {
  /** The end of the kernel's name. */
  readonly name: string;
  /** Also true if it scales. */
  readonly casts: boolean;
  readonly scales: boolean;
  readonly dstWidth: number;
  readonly srcWidth: number;
  /** Values of `DType` in kernels/cast.cuh. */
  readonly dstCode: number;
  readonly srcCode: number;
  /** Elements in a pack. */
  readonly perPack: number;
}

/** A copy as the planners of launches see it. */
export interface Layout {
  /** In the destination's order, innermost first. There is at least one. */
  readonly axes: readonly Axis[];
  readonly count: number;
  readonly operation: Operation;
  /** The low bits of the two addresses, which decide how wide an access can be. */
  readonly dstPhase: number;
  readonly srcPhase: number;
}

/** One launch, but for its addresses. */
export interface Launch {
  readonly kernel: string;
  readonly blocks: number;
  readonly struct: Int32Array;
  /** Bytes to add to the source's address. */
  readonly srcShift: number;
}

/** In the order of `DType` in kernels/cast.cuh. */
export const CAST_DTYPES: readonly DType[] = [
  'bool',
  'int8',
  'uint8',
  'float8_e4m3fn',
  'float8_e5m2',
  'int16',
  'uint16',
  'float16',
  'bfloat16',
  'int32',
  'uint32',
  'float32',
  'int64',
  'uint64',
  'float64',
  'complex64',
  'complex128',
];

function keep(width: number): Operation {
  return {
    name: `keep_${width}`,
    casts: false,
    scales: false,
    dstWidth: width,
    srcWidth: width,
    dstCode: 0,
    srcCode: 0,
    perPack: PACK_BYTES / width,
  };
}

export function operationOf(plan: CopyPlan, scales: boolean): Operation {
  const { dstDType, srcDType, dstWidth, srcWidth } = plan;
  // Integers wrap, so between two of one width no bit changes.
  const wraps = dstWidth === srcWidth && dstDType.includes('int') && srcDType.includes('int');
  if ((dstDType === srcDType || wraps) && !scales) return keep(dstWidth);
  return {
    name: `${scales ? '' : 'cast_'}${srcWidth}_to_${dstWidth}`,
    casts: true,
    scales,
    dstWidth,
    srcWidth,
    dstCode: CAST_DTYPES.indexOf(dstDType),
    srcCode: CAST_DTYPES.indexOf(srcDType),
    perPack: PACK_BYTES / Math.max(dstWidth, srcWidth),
  };
}

/** Elements in a word, or 1 if they are wider. */
export const perWord = (width: number): number => Math.max(1, WORD_BYTES / width);

export const roundUp = (value: number, grain: number): number => Math.ceil(value / grain) * grain;

/** The length of the fewest equal pieces, of whole grains and at most `most`, that cover `size`. */
export function evenPieces(size: number, most: number, grain: number): number {
  if (size <= most) return size;
  return roundUp(size / Math.ceil(size / Math.max(grain, most - (most % grain))), grain);
}

/** The largest power of two, up to the power of two `most`, that divides `value`. */
export function alignmentOf(value: number, most: number): number {
  const bits = value | most;
  return bits & -bits;
}

/**
 * How many neighbouring elements, up to a pack, can move together on both sides, leaving aside
 * what is over at the end of a row.
 */
export function sharedAlignment({ axes, operation, dstPhase, srcPhase }: Layout): number {
  if (axes[0].dst !== 1 || axes[0].src !== 1) return 1;
  let bits = (dstPhase / operation.dstWidth) | (srcPhase / operation.srcWidth);
  for (let i = 1; i < axes.length; i++) bits |= axes[i].dst | axes[i].src;
  return alignmentOf(bits, operation.perPack);
}

/** The bytes of each of the destination's runs if gaps leave sectors part written, else infinity. */
export function splitRunBytes({ axes, count, operation, dstPhase }: Layout): number {
  let run = 1;
  let bits = dstPhase;
  for (const { size, dst } of axes) {
    if (dst === run) run *= size;
    else bits |= dst * operation.dstWidth;
  }
  const nbytes = run * operation.dstWidth;
  return run === count || (bits | nbytes) % SECTOR_BYTES === 0 ? Infinity : nbytes;
}

/** Below this many `splitRunBytes`, a copy's speed depends on prefetching the destination. */
export const SHORT_SPLIT_RUN = 256;

/** Treats neighbours that need no cast and stay together as one wider element. */
export function widen(layout: Layout): Layout {
  const { axes, count, operation, dstPhase, srcPhase } = layout;
  const factor = alignmentOf(axes[0].size, sharedAlignment(layout));
  if (factor === 1 || operation.casts) return layout;
  const wider = axes.map(({ size, dst, src, picksFactor }, i) =>
    i === 0
      ? { size: size / factor, dst, src, picksFactor }
      : { size, dst: dst / factor, src: src / factor, picksFactor },
  );
  if (wider[0].size === 1 && wider.length > 1) wider.shift();
  return {
    axes: wider,
    count: count / factor,
    operation: keep(operation.dstWidth * factor),
    dstPhase,
    srcPhase,
  };
}
