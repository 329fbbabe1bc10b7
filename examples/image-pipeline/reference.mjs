// The model's scores by plain loops in float64, with neither tensorferry nor onnxruntime.
import { decode } from './decode.mjs';
import { MEAN, SIDE, STD } from './model.mjs';

/** The weight that each label's filter gives to one of its 2 x 2 x 3 inputs. */
const FILTERS = [
  (y) => 1 - 2 * y,
  (_y, x) => 1 - 2 * x,
  (y, x) => (x === y ? 1 : -1),
  (_y, _x, channel) => 1 - channel,
];

export async function referenceScores(path) {
  const pixels = await decode(path);
  const respond = (filter, top, left) => {
    let sum = 0;
    for (let y = 0; y < 2; y++) {
      for (let x = 0; x < 2; x++) {
        for (let channel = 0; channel < 3; channel++) {
          const pixel = pixels[((top + y) * SIDE + left + x) * 3 + channel];
          sum += (filter(y, x, channel) * (pixel / 255 - MEAN[channel])) / STD[channel];
        }
      }
    }
    return sum;
  };
  return FILTERS.map((filter) => {
    let total = 0;
    for (let top = 0; top < SIDE; top += 2) {
      for (let left = 0; left < SIDE; left += 2) total += Math.abs(respond(filter, top, left));
    }
    return total / (SIDE / 2) ** 2;
  });
}
