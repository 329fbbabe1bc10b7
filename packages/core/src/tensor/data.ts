// A host tensor's own memory as a typed array.
import { constants } from 'node:buffer';
import { checkFunction } from '../checks.js';
import { checkHasData, checkIntact, checkStillFits, type Region } from '../copy/region.js';
import { spanOf } from '../copy/span.js';
import {
  arrayElementWidth,
  type DType,
  dtypeWidth,
  type TypedArrayOf,
  typedArrayOver,
} from '../dtype.js';
import { invalid } from '../errors.js';
import { asyncCall, blockingCall, type Call, runUserCode } from '../order/call.js';
import { finishEarlier } from '../order/operation.js';
import { CPU } from '../runtime/device.js';
import { type Access, checkUse } from './lend.js';
import { tooLarge } from './read.js';
import type { Tensor } from './tensor.js';

export function dataOf<D extends DType>(tensor: Tensor<D>): TypedArrayOf<D> {
  const region = hostRegion('data', tensor);
  // The caller may write through the array, so earlier reads must finish too.
  region.memory.checkWritable('data');
  finishEarlier('data', { reads: [], writes: [region.memory] });
  return arrayOver(blockingCall('data'), tensor, region);
}

export async function withData<D extends DType, T>(
  tensor: Tensor<D>,
  access: Access,
  fn: (array: TypedArrayOf<D>) => T,
): Promise<Awaited<T>> {
  const call = asyncCall('withData');
  const region = hostRegion(call.operation, tensor);
  checkUse(call.operation, region.memory, access);
  checkFunction(call.operation, fn);
  const spans = [spanOf(region)];
  const claim = access === 'write' ? { writes: spans, reads: [] } : { writes: [], reads: spans };
  return runUserCode(call, claim, () => fn(arrayOver(call, tensor, region)));
}

function hostRegion(operation: string, tensor: Tensor): Region {
  const region = tensor.region(operation);
  const { memory, layout } = region;
  checkHasData(operation, memory);
  if (memory.device !== CPU) {
    throw invalid(operation, `the tensor is on ${memory.device}; use to('cpu') or toTypedArray()`);
  }
  if (!layout.rowMajor) {
    throw invalid(operation, `${layout} is not row-major; use contiguous() or toTypedArray()`);
  }
  return region;
}

function arrayOver<D extends DType>(
  call: Call,
  { dtype, storage }: Tensor<D>,
  region: Region,
): TypedArrayOf<D> {
  const { operation } = call;
  const nbytes = region.layout.numel * dtypeWidth(dtype);
  region.memory.check(operation);
  checkStillFits(call, region, dtypeWidth(dtype));
  checkIntact(region);
  const unit = arrayElementWidth(dtype);
  if (nbytes === 0) return typedArrayOver(dtype, new ArrayBuffer(0), 0, 0);
  if (nbytes / unit > constants.MAX_LENGTH) throw tooLarge(operation, nbytes);
  const offset = region.layout.offset * dtypeWidth(dtype);
  const { buffer, byteOffset } = storage.expose(region.memory, offset, nbytes);
  if (byteOffset % unit !== 0) {
    throw invalid(operation, `byte offset ${byteOffset} is not aligned for ${dtype}; use clone()`);
  }
  return typedArrayOver(dtype, buffer, byteOffset, nbytes);
}
