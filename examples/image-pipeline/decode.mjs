import sharp from 'sharp';
import { SIDE } from './model.mjs';

/** Any image as SIDE x SIDE x 3 bytes, whether it is grey, transparent or of 16 bits. */
export function decode(path) {
  return sharp(path)
    .autoOrient()
    .resize(SIDE, SIDE)
    .removeAlpha()
    .toColourspace('srgb')
    .raw()
    .toBuffer();
}
