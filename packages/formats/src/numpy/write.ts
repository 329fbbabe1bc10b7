import { dtypeWidth } from '@tensorferry/core';
import { byteCount, type Cargo, type FileLayout, roundUp } from '../format.js';
import { checkNoMetadata, flatItems, type Item } from '../item.js';
import { invalid, quote, unsupported } from '../messages.js';
import { ZipLayout } from '../zip/write.js';
import { NUMPY_CODES } from './descr.js';
import { LENGTH_POSITION, MAGIC, MEMBER_SUFFIX } from './spec.js';

const ALIGNMENT = 64;
const TEXT_POSITION = LENGTH_POSITION + 2;

export function layOutNpy(cargo: Cargo): FileLayout {
  checkNoMetadata(cargo, '.npy');
  const tensors = flatItems(cargo);
  if (tensors.length !== 1) {
    throw invalid(`a .npy holds one tensor, not ${tensors.length}; save them as .npz`);
  }
  const [[, item]] = tensors;
  const header = headerOf(textOf(item));
  return {
    placements: [{ item, position: header.length }],
    frames: () => [{ bytes: header, position: 0 }],
  };
}

export function layOutNpz(cargo: Cargo): FileLayout {
  checkNoMetadata(cargo, '.npz');
  const zip = new ZipLayout();
  const headers = new Map<string, Buffer>();
  const placements = flatItems(cargo).map(([name, item]) => {
    const text = textOf(item);
    if (!headers.has(text)) headers.set(text, headerOf(text));
    const member = zip.add(name + MEMBER_SUFFIX, byteCount(item), headers.get(text));
    return { item, position: member.position, header: member };
  });
  return { placements, frames: () => zip.directory() };
}

function textOf({ name, shape, dtype }: Item): string {
  const code = NUMPY_CODES.get(dtype);
  if (!code)
    throw unsupported(`NumPy has no ${dtype}; cast or bitcast tensor ${quote(name)} first`);
  const descr = (dtypeWidth(dtype) === 1 ? '|' : '<') + code;
  const sizes = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  return `{'descr': '${descr}', 'fortran_order': False, 'shape': (${sizes}), }`;
}

/** Version 1, whose 64 KiB hold any shape. */
function headerOf(text: string): Buffer {
  const header = Buffer.alloc(roundUp(TEXT_POSITION + text.length + 1, ALIGNMENT), ' ');
  header.write(`${MAGIC}\x01\x00`, 'latin1');
  header.writeUInt16LE(header.length - TEXT_POSITION, LENGTH_POSITION);
  header.write(text, TEXT_POSITION);
  header.write('\n', header.length - 1);
  return header;
}
