/** What a program does with no library: nested loops over typed arrays. */
import { Unsupported } from '../protocol.js';
import type { Library } from '../serve.js';
import { numel } from '../workload.js';
import { type TypedCopy, typedCopy } from './typed.js';

const RANK = 4;

export async function openLoop(): Promise<Library> {
  return {
    greeting: { about: [], device: 'cpu' },
    prepare(assignment) {
      const copy = typedCopy(assignment);
      const { order, affine, into, values } = copy;
      if (order.length > RANK || (affine && order.length - affine.dim !== RANK - 1)) {
        throw new Unsupported('its loops are for images');
      }
      let result = new Float32Array(values.length);
      return {
        call() {
          if (into === 'new') result = new Float32Array(values.length);
          gather(result, copy);
        },
        outputs: () => copy.outputs(result),
      };
    },
  };
}

function gather(result: Float32Array, { from, order, values, affine }: TypedCopy): void {
  const padded = (list: number[]) => [...Array(RANK - list.length).fill(1), ...list];
  const [images, channels, rows, columns] = padded(order.map((dim) => from.shape[dim]));
  const strides = padded(order.map((dim) => numel(from.shape.slice(dim + 1))));
  const step = strides[3] | 0;
  let to = 0;
  for (let image = 0; image < images; image++) {
    for (let channel = 0; channel < channels; channel++) {
      const [scale, bias] = [affine?.scale[channel] ?? 1, affine?.bias?.[channel] ?? 0];
      for (let row = 0; row < rows; row++) {
        let at = (image * strides[0] + channel * strides[1] + row * strides[2]) | 0;
        const end = to + columns;
        if (affine) for (; to < end; at += step) result[to++] = values[at] * scale + bias;
        else for (; to < end; at += step) result[to++] = values[at];
      }
    }
  }
}
