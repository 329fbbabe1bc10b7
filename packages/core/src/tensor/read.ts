// Bringing a tensor's elements into JavaScript.
import { constants } from 'node:buffer';
import { getHeapStatistics } from 'node:v8';
import { copy } from '../copy/copy.js';
import { checkHasData, type Region } from '../copy/region.js';
import {
  arrayElementWidth,
  type DType,
  dtypeWidth,
  type TypedArray,
  type TypedArrayOf,
  typedArrayOver,
} from '../dtype.js';
import { FerryError, showBytes } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { layoutLike } from '../layout/memory-format.js';
import { BorrowedMemory } from '../memory/memory.js';

import { reclaim } from '../memory/reclaim.js';
import { host } from '../runtime/container.js';
import { CPU } from '../runtime/device.js';
import type { Tensor } from './tensor.js';

/** V8 aborts the process when its heap runs out, or when one array has many more items than this. */
const LONGEST_ARRAY = 2 ** 25;
/** Heap bytes for an array, and for a value that is an object, with its place in its array. */
const OBJECT_BYTES = 80;

/** A new row-major array for a tensor's elements, and the region to copy them into. */
export function arrayFor<D extends DType>(
  operation: string,
  tensor: Tensor,
  dtype: DType,
  seenAs: D,
): { array: TypedArrayOf<D>; region: Region } {
  checkHasData(operation, tensor.region(operation).memory);
  const nbytes = tensor.numel * dtypeWidth(dtype);
  if (nbytes / arrayElementWidth(seenAs) > constants.MAX_LENGTH) throw tooLarge(operation, nbytes);
  const layout = layoutLike(operation, tensor.layout, 'contiguous');
  return arrayOf(createBuffer(operation, nbytes), layout, dtype, seenAs);
}

function arrayOf<D extends DType>(buffer: ArrayBuffer, layout: Layout, dtype: DType, seenAs: D) {
  const region = { memory: new BorrowedMemory(buffer), layout, dtype };
  return { array: typedArrayOver(seenAs, buffer, 0, buffer.byteLength), region };
}

const ONE_ELEMENT = Layout.rowMajor([]);
const oneElement: Partial<Record<DType, { array: TypedArray; region: Region }>> = {};

/** The element of a region that has one, in an array that is valid until the next call. */
export function readOne({ memory, layout, dtype }: Region, as: DType): TypedArray {
  oneElement[as] ??= arrayOf(new ArrayBuffer(dtypeWidth(as)), ONE_ELEMENT, as, as);
  const { array, region } = oneElement[as];
  copy('item', region, { memory, layout: new Layout([], [], layout.offset), dtype });
  return array;
}

export function createBuffer(operation: string, nbytes: number): ArrayBuffer {
  const { memory } = host();
  // V8 would grant more than there is, and the process would be killed as it was filled.
  const fits = () => nbytes < 2 ** 20 || nbytes <= memory.info().free + CPU.pool.account.cached;
  if (!fits() && nbytes <= memory.info().total) reclaim();
  try {
    if (fits()) return memory.createBuffer(nbytes);
  } catch {}
  const problem = `cpu has no room for an array of ${showBytes(nbytes)}`;
  throw new FerryError('OUT_OF_MEMORY', `${operation}: ${problem}; read it a slice at a time`);
}

export const tooLarge = (operation: string, nbytes: number): FerryError =>
  new FerryError(
    'UNSUPPORTED',
    `${operation}: ${showBytes(nbytes)} is more than one array holds on this Node; read it a slice at a time`,
  );

export function checkNestable(operation: string, shape: readonly number[], dtype: DType): void {
  let [values, arrays] = [1, 0];
  for (const size of shape) {
    arrays += values;
    values *= size;
  }
  const nbytes =
    arrays * OBJECT_BYTES +
    values * (dtypeWidth(dtype) < 8 || dtype === 'float64' ? 8 : OBJECT_BYTES);
  if (nbytes < 2 ** 20) return;
  if (Math.max(...shape) <= LONGEST_ARRAY && 2 * nbytes <= getHeapStatistics().total_available_size)
    return;
  const problem = `${values} values in ${arrays} arrays are too many for JavaScript's heap`;
  throw new FerryError('UNSUPPORTED', `${operation}: ${problem}; use toTypedArray()`);
}

export function checkOneElement(operation: string, numel: number): void {
  if (numel === 1) return;
  const problem = `the tensor has ${numel} elements, not 1; use toArray() or select one`;
  throw new FerryError('SHAPE_MISMATCH', `${operation}: ${problem}`);
}
