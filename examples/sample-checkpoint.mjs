import { fromBuffer, save } from 'tensorferry';

const LAYERS = 8;
const SHAPES = {
  'conv.weight': [512, 512, 3, 3],
  'linear.weight': [3072, 2048],
  'linear.bias': [3072],
};

/** Writes 264 MiB of random float32 weights, with only one tensor in memory at a time. */
export async function saveSample(path) {
  const entries = new Map();
  for (let layer = 0; layer < LAYERS; layer++) {
    for (const [name, shape] of Object.entries(SHAPES)) {
      entries.set(`layers.${layer}.${name}`, {
        shape,
        dtype: 'float32',
        read: () => random(shape),
      });
    }
  }
  await save(path, entries);
  return path;
}

function random(shape) {
  const values = new Float32Array(shape.reduce((count, size) => count * size));
  for (let index = 0; index < values.length; index++) values[index] = Math.random() - 0.5;
  return fromBuffer(values, { shape });
}
