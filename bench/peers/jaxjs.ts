/** jax-js on WebAssembly. It has no `uint8`, so such a source is imported in each call. */
import type { Array as JaxArray } from '@jax-js/jax';
import type { Library } from '../serve.js';
import { typedCopy } from './typed.js';

export async function openJaxJs(): Promise<Library> {
  const { init, defaultDevice, jit, numpy: np } = await import('@jax-js/jax');
  await init('wasm');
  defaultDevice('wasm');
  let held: JaxArray[] = [];
  return {
    greeting: { about: ['jax-js on WebAssembly'], device: 'cpu' },
    prepare(assignment) {
      const { from, values, order, affine, factorShape, outputs } = typedCopy(assignment);
      const array = (elements: ArrayLike<number>, shape: number[]) =>
        np.array(elements instanceof Float32Array ? elements : new Float32Array(elements), {
          shape,
        });
      const resident = from.dtype === 'float32' ? array(values, from.shape) : undefined;
      const factors = [affine?.scale, affine?.bias].flatMap((factor) =>
        factor ? [array(factor, factorShape)] : [],
      );
      // Multiplying by one makes it copy what would otherwise stay a view.
      const convert = jit((source: JaxArray, [scale, bias]: JaxArray[]) =>
        bias ? source.transpose(order).mul(scale).add(bias) : source.transpose(order).mul(1),
      );
      let result: JaxArray | undefined;
      held = resident ? [resident, ...factors] : factors;
      return {
        call() {
          result?.dispose();
          const source = resident?.ref ?? array(values, from.shape);
          result = convert(
            source,
            factors.map((factor) => factor.ref),
          );
          return result.blockUntilReady();
        },
        outputs: async () => (result ? outputs(await result.data()) : []),
        async: true,
      };
    },
    release() {
      for (const one of held.splice(0)) one.dispose();
    },
  };
}
