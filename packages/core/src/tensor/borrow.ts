import { isAnyArrayBuffer } from 'node:util/types';
import { checkCount } from '../checks.js';
import { type DType, dtypeWidth } from '../dtype.js';
import { FerryError, invalid, show } from '../errors.js';
import { checkBounds, checkShape, checkStrided, Layout } from '../layout/layout.js';
import { resolveShape } from '../layout/views.js';
import { BorrowedMemory, detached } from '../memory/memory.js';
import type { Device } from '../runtime/device.js';

export type BufferSource = ArrayBufferView | ArrayBufferLike;

export function borrow(operation: string, source: BufferSource): BorrowedMemory {
  const isView = ArrayBuffer.isView(source);
  if (!isView && !isAnyArrayBuffer(source)) {
    throw invalid(operation, `expected a typed array or an ArrayBuffer, not ${show(source)}`);
  }
  const buffer = isView ? source.buffer : source;
  const { resizable, growable } = buffer as { resizable?: boolean; growable?: boolean };
  if (resizable || growable) {
    throw invalid(operation, 'a resizable buffer could change during a copy; pass a slice() of it');
  }
  if (buffer.byteLength === 0 && isDetached(buffer)) throw detached(operation);
  return new BorrowedMemory(buffer, isView ? source.byteOffset : 0, source.byteLength);
}

export interface Placement {
  shape?: readonly number[] | undefined;
  /** In elements, as is `offset`. */
  strides?: readonly number[] | undefined;
  offset?: number | undefined;
}

/** The layout that a caller describes, checked against the bytes that there are. */
export function borrowedLayout(
  operation: string,
  options: Placement,
  nbytes: number,
  width: number,
): Layout {
  const layout = describedLayout(operation, options, nbytes, width);
  checkBounds(operation, layout, width, nbytes);
  return layout;
}

function describedLayout(operation: string, options: Placement, nbytes: number, width: number) {
  const { shape, strides } = options;
  const offset = checkCount(operation, 'offset', options.offset ?? 0);
  if (strides) {
    if (!shape) throw invalid(operation, 'strides need a shape');
    return checkStrided(operation, shape, strides, offset, width);
  }
  // An offset says that a part is meant. Otherwise the shape must account for every byte.
  if (shape && options.offset !== undefined) {
    return Layout.rowMajor(checkShape(operation, shape, width), offset);
  }
  if (nbytes % width !== 0) {
    const problem = `${nbytes} bytes are not a whole number of ${width}-byte elements`;
    throw new FerryError('SHAPE_MISMATCH', `${operation}: ${problem}; check the dtype`);
  }
  const numel = nbytes / width - offset;
  return Layout.rowMajor(
    shape ? resolveShape(operation, shape, numel) : [numel < 0 ? 1 : numel],
    offset,
  );
}

/** Device code faults on an element that is not aligned to its width. */
export function checkAligned(operation: string, device: Device, address: number, dtype: DType) {
  if (!device.driver || address % dtypeWidth(dtype) === 0) return;
  const problem = `address 0x${address.toString(16)} on ${device} is not aligned for ${dtype}`;
  throw invalid(operation, `${problem}; use an aligned copy, such as a clone() of its bytes`);
}

/** Node 20 has no `detached` property. */
function isDetached(buffer: ArrayBufferLike): boolean {
  try {
    new Uint8Array(buffer);
    return false;
  } catch {
    return true;
  }
}
