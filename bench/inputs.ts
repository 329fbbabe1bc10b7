/** The seeded files that every contender builds its input from. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type DType, isFloat, load, scope, tensor } from 'tensorferry';
import { EXTENSIONS, writeCheckpoint } from './checkpoints.js';
import { write } from './ours/files.js';
import { Random } from './random.js';
import type { Checkpoint, Operation } from './workload.js';

/**
 * Inputs repeat this many random elements, so making a GiB costs one copy. It is prime, so no
 * stride of a workload lines up with it.
 */
const PERIOD = 1_000_003;

export class Inputs {
  readonly #files = new Map<string, Promise<string>>();
  readonly #uniform: Float32Array;

  constructor(
    readonly folder: string,
    seed: string,
  ) {
    const random = new Random(seed);
    this.#uniform = new Float32Array(2 * PERIOD).map(() => random.next());
  }

  /** The operation's checkpoint, or one period of its source's elements. Each is written once. */
  async fileFor(operation: Operation): Promise<string> {
    if ('checkpoint' in operation && operation.checkpoint) {
      return this.#checkpoint(operation.checkpoint);
    }
    if (!('from' in operation)) return '';
    const { dtype } = operation.from;
    // Libraries disagree on what a negative float becomes as an unsigned integer.
    const signed = operation.kind !== 'copy' || !operation.to.dtype.startsWith('uint');
    return this.#once(`${dtype}-${signed ? 'signed' : 'positive'}.bin`, (path) =>
      writeFile(path, this.#period(dtype, signed)),
    );
  }

  #checkpoint(checkpoint: Checkpoint): Promise<string> {
    const { dtype, nbytes, tensors = 'model', format } = checkpoint;
    return this.#once(`${dtype}-${nbytes}-${tensors}${EXTENSIONS[format]}`, async (path) => {
      if (format === 'safetensors' || format === 'gguf') {
        return writeCheckpoint(path, checkpoint, this.#period(dtype, true));
      }
      // By our own `save`. The peer's reading of the result is what a load is checked against.
      using model = await load(await this.#checkpoint({ ...checkpoint, format: 'safetensors' }));
      await write(path, format, model.tensors);
    });
  }

  #once(name: string, make: (path: string) => Promise<void>): Promise<string> {
    const path = join(this.folder, name);
    const file = this.#files.get(name) ?? make(path).then(() => path);
    this.#files.set(name, file);
    return file;
  }

  /** Nothing is NaN, subnormal or out of range in any float dtype, so all libraries cast alike. */
  #period(dtype: DType, signed: boolean): Uint8Array {
    if (dtype === 'complex64') return this.#elements('float32', 2 * PERIOD, float(signed));
    if (dtype === 'complex128') return this.#elements('float64', 2 * PERIOD, float(signed));
    if (isFloat(dtype)) return this.#elements(dtype, PERIOD, float(signed));
    if (dtype === 'bool') return this.#elements(dtype, PERIOD, Math.round);
    const least = dtype.startsWith('uint') ? 0 : -128;
    return this.#elements(dtype, PERIOD, (uniform) => least + Math.floor(256 * uniform));
  }

  #elements(dtype: DType, count: number, draw: (uniform: number) => number): Uint8Array {
    return scope(() => tensor(this.#uniform.subarray(0, count).map(draw), { dtype }).toBytes());
  }
}

/** Magnitudes are within 2^-5 and 2^5. */
function float(signed: boolean) {
  return (uniform: number) => {
    const magnitude = 2 ** -5 + 31 * Math.abs(2 * uniform - 1);
    return signed && uniform < 0.5 ? -magnitude : magnitude;
  };
}
