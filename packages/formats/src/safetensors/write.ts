import { dtypeWidth } from '@tensorferry/core';
import {
  byteCount,
  type Cargo,
  type FileLayout,
  MAX_HEADER_BYTES,
  type NamedItem,
  roundUp,
} from '../format.js';
import { flatItems, type Item } from '../item.js';
import { invalid, quote, unsupported } from '../messages.js';
import { DTYPE_CODES, LENGTH_BYTES, METADATA_KEY, PAIRED_DTYPE } from './spec.js';

/** Hugging Face's loaders expect to be told which framework's conventions a file follows. */
const DEFAULT_METADATA = { format: 'pt' };
const ALIGNMENT = 8;

export function layOutSafetensors(cargo: Cargo): FileLayout {
  const tensors = flatItems(cargo);
  const offsets = packWidestFirst(tensors.map(([, item]) => item));
  const notes = Object.entries({ ...DEFAULT_METADATA, ...cargo.metadata }).map(
    ([name, value]) => `${jsonString(name)}:${jsonString(value)}`,
  );
  // Joined by hand, since an object would move names such as "0" to the front.
  const members = tensors.map((tensor, index) => describe(tensor, offsets[index]));
  const header = frame(`{${[`"${METADATA_KEY}":{${notes.join()}}`, ...members].join()}}`);
  return {
    placements: tensors.map(([, item], index) => ({
      item,
      position: header.length + offsets[index],
    })),
    frames: () => [{ bytes: header, position: 0 }],
  };
}

/** The format allows no padding, and this order aligns every tensor without any. */
function packWidestFirst(tensors: readonly Item[]): number[] {
  const widths = tensors.map(({ dtype }) => dtypeWidth(dtype));
  const offsets = tensors.map(() => 0);
  let end = 0;
  for (const width of [...new Set(widths)].sort((a, b) => b - a)) {
    for (let at = widths.indexOf(width); at >= 0; at = widths.indexOf(width, at + 1)) {
      offsets[at] = end;
      end += byteCount(tensors[at]);
    }
  }
  if (!Number.isSafeInteger(end)) throw invalid('the tensors exceed 2^53 - 1 bytes; save fewer');
  return offsets;
}

function describe([name, tensor]: NamedItem, offset: number): string {
  const { dtype } = tensor;
  if (name === METADATA_KEY) throw invalid(`the format reserves ${quote(name)}; rename the tensor`);
  const code = DTYPE_CODES.get(dtype);
  if (!code) {
    throw unsupported(`safetensors has no ${dtype}; cast or bitcast tensor ${quote(name)} first`);
  }
  const offsets = `[${offset},${offset + byteCount(tensor)}]`;
  const shape = shapeInFile(tensor).join();
  return `${jsonString(name)}:{"dtype":"${code}","shape":[${shape}],"data_offsets":${offsets}}`;
}

function shapeInFile({ name, shape, dtype }: Item): readonly number[] {
  if (dtype !== PAIRED_DTYPE) return shape;
  const last = shape.at(-1);
  if (last === undefined) {
    throw unsupported(`safetensors has no ${dtype} scalars; unsqueeze tensor ${quote(name)}`);
  }
  return shape.with(-1, last * 2);
}

/** JavaScript would write half a surrogate pair, and other readers would refuse the file. */
function jsonString(text: string): string {
  if (/\p{Surrogate}/u.test(text)) {
    throw invalid(`${quote(text)} is not valid Unicode; mend it with toWellFormed()`);
  }
  return JSON.stringify(text);
}

function frame(json: string): Uint8Array {
  const length = roundUp(Buffer.byteLength(json), ALIGNMENT);
  if (length > MAX_HEADER_BYTES) {
    throw unsupported(
      `the header would take ${length} bytes, and the limit is ${MAX_HEADER_BYTES}; save fewer tensors or less metadata`,
    );
  }
  const header = Buffer.alloc(LENGTH_BYTES + length, ' ');
  header.writeBigUInt64LE(BigInt(length));
  header.write(json, LENGTH_BYTES);
  return header;
}
