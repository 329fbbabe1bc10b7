// Bringing a tensor's elements into JavaScript.
import { constants } from 'node:buffer';
import { checkHasData, type Region } from '../copy/region.js';
import {
  arrayElementWidth,
  type DType,
  dtypeWidth,
  type TypedArrayOf,
  typedArrayOver,
} from '../dtype.js';
import { FerryError, showBytes } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { BorrowedMemory } from '../memory/memory.js';

import { reclaim } from '../memory/reclaim.js';
import { host } from '../runtime/container.js';
import { CPU } from '../runtime/device.js';
import type { Tensor } from './tensor.js';

/** More values than this would exhaust V8's heap as nested arrays, which aborts the process. */
const MAX_ARRAY_VALUES = 2 ** 25;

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
  const buffer = createBuffer(operation, nbytes);
  const layout = Layout.rowMajor(tensor.layout.shape);
  const region = { memory: new BorrowedMemory(buffer), layout, dtype };
  return { array: typedArrayOver(seenAs, buffer, 0, nbytes), region };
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

export function checkNestable(operation: string, shape: readonly number[]): void {
  // A row costs several times what a number does.
  let [count, cost] = [1, 0];
  for (const size of shape) {
    cost += 4 * count;
    count *= size;
  }
  if (count + cost <= MAX_ARRAY_VALUES + 4) return;
  const problem = `${count} values in ${cost / 4} arrays are past the limit of 2^25`;
  throw new FerryError('UNSUPPORTED', `${operation}: ${problem}; use toTypedArray()`);
}

export function checkOneElement(operation: string, numel: number): void {
  if (numel === 1) return;
  const problem = `the tensor has ${numel} elements, not 1; use toArray() or select one`;
  throw new FerryError('SHAPE_MISMATCH', `${operation}: ${problem}`);
}
