import { crc32 } from 'node:zlib';
import { byteCount, type Cargo, type FileLayout } from '../format.js';
import { checkNoMetadata } from '../item.js';
import { ZipLayout } from '../zip/write.js';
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
  const zip = new ZipLayout();
  const frames = records.flatMap(([name, bytes]) => {
    const member = zip.add(`${FOLDER}/${name}`, bytes.length);
    const { position, length } = member;
    return [
      { position: position - length, bytes: member.bytes(crc32(bytes)) },
      { position, bytes },
    ];
  });
  return {
    placements: ties.storages.map((item, key) => {
      const header = zip.add(`${FOLDER}/data/${key}`, byteCount(item));
      return { item, position: header.position, header };
    }),
    *frames() {
      yield* frames;
      yield* zip.directory();
    },
  };
}
