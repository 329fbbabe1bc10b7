import { isAnyArrayBuffer } from 'node:util/types';
import { invalid, show } from '../errors.js';
import { BorrowedMemory, detached } from '../memory/memory.js';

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

/** Node 20 has no `detached` property. */
function isDetached(buffer: ArrayBufferLike): boolean {
  try {
    new Uint8Array(buffer);
    return false;
  } catch {
    return true;
  }
}
