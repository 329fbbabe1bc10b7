/** What the benchmark's checkpoints hold, and the two formats that it writes by itself. */
import { open, writeFile } from 'node:fs/promises';
import { type DType, dtypeWidth } from 'tensorferry';
import { type Checkpoint, type Format, numel } from './workload.js';

export const EXTENSIONS: Record<Format, string> = {
  safetensors: '.safetensors',
  shards: '.shards.safetensors.index.json',
  pt: '.pt',
  npy: '.npy',
  npz: '.npz',
  gguf: '.gguf',
  raw: '.raw',
};

const SAFETENSORS_DTYPES: Partial<Record<DType, string>> = { bfloat16: 'BF16', float32: 'F32' };
const GGUF_DTYPES: Partial<Record<DType, number>> = { bfloat16: 30, float32: 0 };
const GGUF_VERSION = 3;
/** GGUF's default. Every tensor here is a multiple of it, so none needs padding. */
const ALIGNMENT = 32;

type Shapes = [name: string, shape: number[]][];
type Entry = { name: string; shape: number[]; start: number; end: number };

export function checkpointBytes(checkpoint: Checkpoint): number {
  return parametersIn(shapesOf(checkpoint)) * dtypeWidth(checkpoint.dtype);
}

/** Not by our `save`, so that a fault shared by `save` and `load` cannot hide. */
export async function writeCheckpoint(path: string, checkpoint: Checkpoint, period: Uint8Array) {
  let end = 0;
  const entries = shapesOf(checkpoint).map(([name, shape]) => {
    const start = end;
    end += numel(shape) * dtypeWidth(checkpoint.dtype);
    return { name, shape, start, end };
  });
  function* contents() {
    yield (checkpoint.format === 'gguf' ? ggufHeader : safetensorsHeader)(
      entries,
      checkpoint.dtype,
    );
    for (let left = end; left > 0; left -= period.length) yield period.subarray(0, left);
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

/** By default the 291 tensors of a 32-layer Llama-style decoder, as wide as the size allows. */
function shapesOf({ nbytes, dtype, tensors }: Checkpoint): Shapes {
  const parameters = nbytes / dtypeWidth(dtype);
  const aligned = (size: number) => ALIGNMENT * Math.max(1, Math.round(size / ALIGNMENT));
  if (tensors === undefined) {
    return decoderShapes(aligned(1024 * Math.sqrt(parameters / parametersIn(decoderShapes(1024)))));
  }
  return Array.from({ length: tensors }, (_, index) => [
    tensors === 1 ? 'tensor' : `vectors.${index}`,
    [aligned(parameters / tensors)],
  ]);
}

function decoderShapes(width: number): Shapes {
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
    layer.map(([name, shape]): Shapes[number] => [`layers.${index}.${name}.weight`, shape]),
  );
  return [
    ['embed_tokens.weight', [width * 8, width]],
    ...layers.flat(),
    ['norm.weight', [width]],
    ['lm_head.weight', [width * 8, width]],
  ];
}

function parametersIn(shapes: Shapes): number {
  return shapes.reduce((count, [, shape]) => count + numel(shape), 0);
}

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const counted = (text: string) => Buffer.concat([u64(text.length), Buffer.from(text)]);

function safetensorsHeader(entries: Entry[], dtype: DType): Buffer {
  const members = entries.map(({ name, shape, start, end }) => [
    name,
    { dtype: SAFETENSORS_DTYPES[dtype], shape, data_offsets: [start, end] },
  ]);
  const json = JSON.stringify(Object.fromEntries(members));
  return counted(json.padEnd(Math.ceil(json.length / 8) * 8));
}

function ggufHeader(entries: Entry[], dtype: DType): Buffer {
  const header = Buffer.concat([
    Buffer.from('GGUF'),
    u32(GGUF_VERSION),
    u64(entries.length),
    u64(0),
    ...entries.flatMap(({ name, shape, start }) => [
      counted(name),
      u32(shape.length),
      ...shape.toReversed().map(u64),
      u32(Number(GGUF_DTYPES[dtype])),
      u64(start),
    ]),
  ]);
  return Buffer.concat([header], Math.ceil(header.length / ALIGNMENT) * ALIGNMENT);
}
