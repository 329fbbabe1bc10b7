import { crc32 } from 'node:zlib';
import { byteCount, type Cargo, type FileLayout } from '../format.js';
import { checkNoMetadata } from '../item.js';
import { layOutZip } from '../zip/write.js';
import { pickle } from './pickler.js';
import { tie } from './ties.js';

const FOLDER = 'archive';

export function layOutPyTorch(cargo: Cargo): FileLayout {
  checkNoMetadata(cargo, '.pt');
  const ties = tie(new Set(cargo.tensors.map(([, item]) => item)));
  const records = Object.entries({
    'data.pkl': pickle(cargo.root, ties),
    byteorder: Buffer.from('little'),
    version: Buffer.from('3\n'),
  });
  const { positions, frame } = layOutZip([
    ...records.map(([name, bytes]) => ({ name: `${FOLDER}/${name}`, size: bytes.length })),
    ...ties.storages.map((item, key) => ({ name: `${FOLDER}/data/${key}`, size: byteCount(item) })),
  ]);
  return {
    placements: ties.storages.map((item, key) => ({
      item,
      position: positions[records.length + key],
    })),
    crc32: true,
    frames: (checksums) => [
      ...records.map(([, bytes], index) => ({ bytes, position: positions[index] })),
      ...frame([...records.map(([, bytes]) => crc32(bytes)), ...checksums]),
    ],
  };
}
