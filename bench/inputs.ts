/** The seeded files that every contender builds its input from. */
import { createHash } from 'node:crypto';
import { open, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { load, save } from 'tensorferry';
import { type BenchDType, type Checkpoint, numel, type Operation, WIDTHS } from './workload.js';

/**
 * Inputs repeat this many random elements, so making a GiB costs one copy. It is prime, so no
 * stride of a workload lines up with it.
 */
const PERIOD = 1_000_003;

/**
 * How to turn an element's random top byte into a float's. Magnitudes stay within 2^-5 and 2^7:
 * nothing is NaN, subnormal or out of range in any dtype here, so all libraries cast alike.
 */
const TOP_BYTES: Record<BenchDType, (random: number) => number> = {
  uint8: (random) => random,
  float8_e4m3fn: (random) => 0x20 + (random & 0xbf),
  float16: (random) => 0x30 + (random & 0x9f),
  bfloat16: (random) => 0x3e + (random & 0x83),
  float32: (random) => 0x3e + (random & 0x83),
};

const SAFETENSORS_DTYPES: Record<BenchDType, string> = {
  uint8: 'U8',
  float8_e4m3fn: 'F8_E4M3',
  float16: 'F16',
  bfloat16: 'BF16',
  float32: 'F32',
};

/** About this many, since no tensor is split. */
const SHARDS = 4;

export class Inputs {
  readonly #files = new Map<string, Promise<string>>();

  constructor(
    readonly folder: string,
    readonly seed: string,
  ) {}

  /** The operation's checkpoint, or one period of its source's elements. Each is written once. */
  async fileFor(operation: Operation): Promise<string | undefined> {
    if ('checkpoint' in operation) return this.#checkpoint(operation.checkpoint);
    if (operation.kind === 'allocate') return undefined;
    const { dtype } = operation.from;
    // Libraries disagree on what a negative float becomes as an unsigned integer.
    const signed = operation.kind !== 'copy' || operation.to.dtype !== 'uint8';
    return this.#once(`${dtype}-${signed ? 'signed' : 'positive'}.bin`, (path) =>
      writeFile(path, this.#period(dtype, signed)),
    );
  }

  #checkpoint({ form, ...checkpoint }: Checkpoint): Promise<string> {
    const name = `${checkpoint.dtype}-${checkpoint.nbytes}`;
    const single = this.#once(`${name}.safetensors`, (path) =>
      writeCheckpoint(path, checkpoint, this.#period(checkpoint.dtype, true)),
    );
    if (!form) return single;
    const [suffix, maxShardBytes] =
      form === '.pt' ? [form] : ['-shards.safetensors.index.json', checkpoint.nbytes / SHARDS];
    // By our own `save`. PyTorch's reading of the result is what a load is checked against.
    return this.#once(name + suffix, async (path) => {
      using model = await load(await single);
      await save(path, model.tensors, { maxShardBytes });
    });
  }

  #once(name: string, write: (path: string) => Promise<void>): Promise<string> {
    const path = join(this.folder, name);
    const file = this.#files.get(name) ?? write(path).then(() => path);
    this.#files.set(name, file);
    return file;
  }

  #period(dtype: BenchDType, signed: boolean): Buffer {
    const width = WIDTHS[dtype];
    const bytes = createHash('shake256', { outputLength: PERIOD * width })
      .update(this.seed)
      .digest();
    const mask = signed || dtype === 'uint8' ? 0xff : 0x7f;
    for (let top = width - 1; top < bytes.length; top += width) {
      bytes[top] = TOP_BYTES[dtype](bytes[top]) & mask;
    }
    return bytes;
  }
}

/** The 291 tensors of a 32-layer Llama-style decoder, as wide as the checkpoint's size allows. */
function modelShapes({ nbytes, dtype }: Checkpoint): [string, number[]][] {
  const parametersAt = (width: number) => parametersIn(decoderShapes(width));
  const exact = 1024 * Math.sqrt(nbytes / WIDTHS[dtype] / parametersAt(1024));
  return decoderShapes(32 * Math.max(1, Math.round(exact / 32)));
}

function decoderShapes(width: number): [string, number[]][] {
  const layer = Object.entries({
    input_layernorm: [width],
    'self_attn.q_proj': [width, width],
    'self_attn.k_proj': [width / 4, width],
    'self_attn.v_proj': [width / 4, width],
    'self_attn.o_proj': [width, width],
    post_attention_layernorm: [width],
    'mlp.gate_proj': [width * 3.5, width],
    'mlp.up_proj': [width * 3.5, width],
    'mlp.down_proj': [width, width * 3.5],
  });
  const layers = Array.from({ length: 32 }, (_, index) =>
    layer.map(([name, shape]): [string, number[]] => [`layers.${index}.${name}.weight`, shape]),
  );
  return [
    ['embed_tokens.weight', [width * 8, width]],
    ...layers.flat(),
    ['norm.weight', [width]],
    ['lm_head.weight', [width * 8, width]],
  ];
}

function parametersIn(shapes: [string, number[]][]): number {
  return shapes.reduce((count, [, shape]) => count + numel(shape), 0);
}

export function checkpointBytes(checkpoint: Checkpoint): number {
  return parametersIn(modelShapes(checkpoint)) * WIDTHS[checkpoint.dtype];
}

/** Not written by our `save`, so that a fault shared by `save` and `load` cannot hide. */
async function writeCheckpoint(path: string, checkpoint: Checkpoint, period: Buffer) {
  let nbytes = 0;
  const entries = modelShapes(checkpoint).map(([name, shape]) => {
    const start = nbytes;
    nbytes += numel(shape) * WIDTHS[checkpoint.dtype];
    const dtype = SAFETENSORS_DTYPES[checkpoint.dtype];
    return [name, { dtype, shape, data_offsets: [start, nbytes] }];
  });
  const json = JSON.stringify(Object.fromEntries(entries));
  const header = json.padEnd(Math.ceil(json.length / 8) * 8);

  function* contents() {
    yield new Uint8Array(BigUint64Array.of(BigInt(header.length)).buffer);
    yield header;
    for (let left = nbytes; left > 0; left -= period.length) yield period.subarray(0, left);
  }
  const file = await open(path, 'w');
  try {
    await writeFile(file, contents());
    // Otherwise the kernel would write it back during somebody's turn.
    await file.sync();
  } finally {
    await file.close();
  }
}
