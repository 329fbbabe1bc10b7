// Bringing a tensor's elements into JavaScript.
import { constants } from 'node:buffer';
import { checkHasData, checkIntact, type Region } from '../copy/region.js';
import { type DType, dtypeWidth, type TypedArrayOf, typedArrayOver } from '../dtype.js';
import { FerryError, invalid, showBytes } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { BorrowedMemory } from '../memory/memory.js';
import { after, nothingIsQueued, predecessors } from '../order/operation.js';
import { Task } from '../order/task.js';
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
  if (nbytes / dtypeWidth(seenAs) > constants.MAX_LENGTH) throw tooLarge(operation, nbytes);
  const buffer = createBuffer(operation, nbytes);
  const layout = Layout.rowMajor(tensor.layout.shape);
  const region = { memory: new BorrowedMemory(buffer, 0), layout, dtype };
  return { array: typedArrayOver(seenAs, buffer, 0, nbytes), region };
}

function createBuffer(operation: string, nbytes: number): ArrayBuffer {
  const { memory } = host();
  try {
    // V8 would grant more than there is, and the process would be killed as it was filled.
    if (nbytes < 2 ** 20 || nbytes <= memory.info().free + CPU.pool.account.cached) {
      return memory.createBuffer(nbytes);
    }
  } catch {}
  const problem = `cpu has no room for an array of ${showBytes(nbytes)}`;
  throw new FerryError('OUT_OF_MEMORY', `${operation}: ${problem}; read it a slice at a time`);
}

const tooLarge = (operation: string, nbytes: number): FerryError =>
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

export function dataOf<D extends DType>(tensor: Tensor<D>): TypedArrayOf<D> {
  const region = tensor.region('data');
  const { memory, layout } = region;
  const { dtype, nbytes } = tensor;
  checkHasData('data', memory);
  if (memory.device !== CPU) {
    throw invalid('data', `the tensor is on ${memory.device}; use to('cpu') or toTypedArray()`);
  }
  if (!layout.rowMajor) {
    throw invalid('data', `${layout} is not row-major; use contiguous() or toTypedArray()`);
  }
  // The caller may write through the array, so earlier reads must finish too.
  if (!nothingIsQueued()) new Task(after(predecessors({ reads: [], writes: [memory] }))).wait();
  checkIntact(region);
  const none = typedArrayOver(dtype, new ArrayBuffer(0), 0, 0);
  if (nbytes === 0) return none;
  if (nbytes / none.BYTES_PER_ELEMENT > constants.MAX_LENGTH) throw tooLarge('data', nbytes);
  const offset = layout.offset * dtypeWidth(dtype);
  const { buffer, byteOffset } = tensor.storage.expose(memory, offset, nbytes);
  if (byteOffset % none.BYTES_PER_ELEMENT !== 0) {
    throw invalid('data', `byte offset ${byteOffset} is not aligned for ${dtype}; use clone()`);
  }
  return typedArrayOver(dtype, buffer, byteOffset, nbytes);
}
