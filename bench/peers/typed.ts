/** What the JavaScript peers share: their input as a typed array, and how they describe a result. */
import { readFileSync } from 'node:fs';
import { type Assignment, Unsupported } from '../protocol.js';
import { describe } from '../serve.js';
import { type Copy, numel, viewedShape } from '../workload.js';

export interface TypedCopy extends Copy {
  values: Uint8Array<ArrayBuffer> | Float32Array<ArrayBuffer>;
  /** The source's dimension for each of the result's. */
  order: number[];
  /** The shape in which a scale or a bias broadcasts over the result. */
  factorShape: number[];
  outputs(result: ArrayBufferView): Promise<string[]>;
}

/** They can permute `uint8` or `float32` into `float32`. */
export function typedCopy({ operation, input }: Assignment): TypedCopy {
  if (operation.kind !== 'copy') throw new Unsupported('it only copies');
  const { from, to, affine } = operation;
  const [step = { op: 'permute', dims: [...from.shape.keys()] }, ...more] = from.view;
  if (step.op !== 'permute' || more.length > 0) throw new Unsupported('it only permutes');
  if (!['uint8', 'float32'].includes(from.dtype) || to.dtype !== 'float32') {
    throw new Unsupported(`it cannot cast ${from.dtype} to ${to.dtype}`);
  }
  const values = new (from.dtype === 'uint8' ? Uint8Array : Float32Array)(numel(from.shape));
  Buffer.from(values.buffer).fill(readFileSync(input));
  const shape = viewedShape(from);
  const facts = { name: 'result', dtype: to.dtype, shape, rowMajor: true };
  return {
    ...operation,
    values,
    order: step.dims,
    factorShape: shape.map((size, dim) => (dim === affine?.dim ? size : 1)),
    outputs: async (result) => [await describe(facts, [result])],
  };
}
