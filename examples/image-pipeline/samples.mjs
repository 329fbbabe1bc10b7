import { join } from 'node:path';
import sharp from 'sharp';
import { LABELS, SIDE } from './model.mjs';

const COUNT = 40;

/** For each label, whether a pixel's channel is light or dark. */
const PATTERNS = [
  (y) => y % 2,
  (_y, x) => x % 2,
  (y, x) => (x + y) % 2,
  (_y, _x, channel) => (channel === 0 ? 1 : 0),
];

/** Writes noisy PNGs, each named after its pattern, and resolves to their paths. */
export function writeSamples(folder) {
  const writes = Array.from({ length: COUNT }, async (_, index) => {
    const kind = index % PATTERNS.length;
    const pixels = new Uint8Array(SIDE * SIDE * 3).map((_, at) => {
      const pixel = Math.floor(at / 3);
      const light = PATTERNS[kind](Math.floor(pixel / SIDE), pixel % SIDE, at % 3);
      return 40 + light * (100 + index) + Math.random() * 40;
    });
    const path = join(folder, `${index} ${LABELS[kind]}.png`);
    await sharp(pixels, { raw: { width: SIDE, height: SIDE, channels: 3 } }).toFile(path);
    return path;
  });
  return Promise.all(writes);
}
