/** TensorFlow.js on WebAssembly. It has no `uint8`, so such a source is imported in each call. */
import type { Tensor } from '@tensorflow/tfjs-core';
import type { Library } from '../serve.js';
import { typedCopy } from './typed.js';

export async function openTfjs(): Promise<Library> {
  const { default: tf } = await import('@tensorflow/tfjs-core');
  await import('@tensorflow/tfjs-backend-wasm');
  if (!(await tf.setBackend('wasm'))) throw new Error('its WebAssembly backend did not start');
  let held: Tensor[] = [];
  return {
    greeting: { about: [`TensorFlow.js ${tf.version_core} on WebAssembly`], device: 'cpu' },
    prepare(assignment) {
      const { from, values, order, affine, factorShape, outputs } = typedCopy(assignment);
      const imported = () => tf.tensor(values, from.shape, 'float32');
      const resident = from.dtype === 'float32' ? imported() : undefined;
      const [scale, bias] = [affine?.scale, affine?.bias].map(
        (factor) => factor && tf.tensor(factor, factorShape),
      );
      let result = tf.scalar(0) as Tensor;
      held = [resident, scale, bias].flatMap((one) => one ?? []);
      return {
        call() {
          result.dispose();
          result = tf.tidy(() => {
            const source = resident ?? imported();
            const moved = from.view.length > 0 ? tf.transpose(source, order) : source;
            return scale && bias ? tf.add(tf.mul(moved, scale), bias) : moved;
          });
        },
        outputs() {
          held.push(result);
          return outputs(result.dataSync());
        },
      };
    },
    release: () => tf.dispose(held.splice(0)),
  };
}
