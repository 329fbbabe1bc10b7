import { crc32 } from 'node:zlib';
import { dtypeWidth } from '@tensorferry/core';
import { joinCrcs } from '../crc.js';
import { byteCount, type Cargo, type FileLayout, roundUp } from '../format.js';
import { checkNoMetadata, flatItems, type Item } from '../item.js';
import { invalid, quote, unsupported } from '../messages.js';
import { layOutZip } from '../zip/write.js';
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
  const header = headerOf(item);
  return {
    placements: [{ item, position: header.length }],
    frames: () => [{ bytes: header, position: 0 }],
  };
}

export function layOutNpz(cargo: Cargo): FileLayout {
  checkNoMetadata(cargo, '.npz');
  const members = flatItems(cargo).map(([name, item]) => {
    const header = headerOf(item);
    return { name: name + MEMBER_SUFFIX, size: header.length + byteCount(item), header, item };
  });
  const { positions, frame } = layOutZip(members);
  return {
    placements: members.map(({ header, item }, index) => ({
      item,
      position: positions[index] + header.length,
    })),
    crc32: true,
    frames: (checksums) => [
      ...members.map(({ header }, index) => ({ bytes: header, position: positions[index] })),
      ...frame(
        members.map(({ header, item }, index) =>
          joinCrcs(crc32(header), checksums[index], byteCount(item)),
        ),
      ),
    ],
  };
}

/** Version 1, whose 64 KiB hold any shape. */
function headerOf({ name, shape, dtype }: Item): Buffer {
  const code = NUMPY_CODES.get(dtype);
  if (!code)
    throw unsupported(`NumPy has no ${dtype}; cast or bitcast tensor ${quote(name)} first`);
  const descr = (dtypeWidth(dtype) === 1 ? '|' : '<') + code;
  const sizes = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const text = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${sizes}), }`;
  const header = Buffer.alloc(roundUp(TEXT_POSITION + text.length + 1, ALIGNMENT), ' ');
  header.write(`${MAGIC}\x01\x00`, 'latin1');
  header.writeUInt16LE(header.length - TEXT_POSITION, LENGTH_POSITION);
  header.write(text, TEXT_POSITION);
  header.write('\n', header.length - 1);
  return header;
}
