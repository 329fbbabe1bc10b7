// Most copies repeat, often between new tensors or other parts of one. A plan depends on neither
// memory nor offsets, and keeps its host loop and its kernel, so a repeat decides nothing twice.
import type { DType } from '../dtype.js';
import { type Layout, sameNumbers } from '../layout/layout.js';
import type { Plan } from './plan.js';

interface Elements {
  readonly layout: Layout;
  readonly dtype: DType;
}

interface Entry {
  readonly dst: Layout;
  readonly src: Layout;
  readonly plan: Plan;
}

/** Each copy has one set, and takes the place of the older of the two entries there. */
const SET_BITS = 9;
const entries = new Array<Entry | undefined>(2 << SET_BITS).fill(undefined);

export function findPlan(dst: Elements, src: Elements): Plan | undefined {
  const set = setOf(dst, src);
  return planIn(entries[set], dst, src) ?? planIn(entries[set + 1], dst, src);
}

export function keepPlan(dst: Elements, src: Elements, plan: Plan): void {
  const set = setOf(dst, src);
  entries[set + 1] = entries[set];
  entries[set] = { dst: dst.layout, src: src.layout, plan };
}

function setOf(dst: Elements, src: Elements): number {
  const mixed = Math.imul(hashOf(dst), 0x9e3779b1) + hashOf(src);
  return (Math.imul(mixed, 0x85ebca6b) >>> (32 - SET_BITS)) * 2;
}

const hashOf = ({ layout, dtype }: Elements): number =>
  layout.hash + dtype.length * 128 + dtype.charCodeAt(dtype.length - 1);

function planIn(entry: Entry | undefined, dst: Elements, src: Elements): Plan | undefined {
  if (entry?.plan.dstDType !== dst.dtype || entry.plan.srcDType !== src.dtype) return undefined;
  return alike(entry.dst, dst.layout) && alike(entry.src, src.layout) ? entry.plan : undefined;
}

const alike = (a: Layout, b: Layout): boolean =>
  a === b || (sameNumbers(a.shape, b.shape) && sameNumbers(a.strides, b.strides));
