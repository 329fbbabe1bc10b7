import { byteCount, type Contents, roundUp, type TensorDescription } from '../format.js';
import { badFile, quote, unsupported } from '../messages.js';
import type { Source } from '../source.js';
import { StoredTensor } from '../stored.js';
import { type Header, readHeader, type TensorInfo } from './header.js';
import { BLOCK_TYPES, PLAIN_TYPES } from './types.js';

const DEFAULT_ALIGNMENT = 32;

export async function readGguf(source: Source): Promise<Contents> {
  const header = await readHeader(source);
  const dataStart = roundUp(header.length, alignmentOf(header));
  const byteOrder = header.littleEndian ? 'little' : 'big';
  const tensors = new Map<string, StoredTensor>();
  for (const [name, info] of header.tensors) {
    const subject = `tensor ${quote(name)}`;
    const description = describe(subject, info);
    const [position, nbytes] = [dataStart + info.offset, byteCount(description)];
    const storage = { source, position, nbytes, byteOrder } as const;
    tensors.set(name, new StoredTensor(subject, storage, description));
  }
  checkApart(tensors);
  return { tensors, metadata: Object.fromEntries(header.metadata) };
}

function alignmentOf({ metadata }: Header): number {
  const given = metadata.get('general.alignment') ?? DEFAULT_ALIGNMENT;
  const alignment = typeof given === 'bigint' ? Number(given) : given;
  if (typeof alignment === 'number' && Number.isSafeInteger(alignment) && alignment > 0) {
    return alignment;
  }
  throw badFile('general.alignment is not a whole number above 0');
}

function describe(subject: string, { sizes, type }: TensorInfo): TensorDescription {
  const shape = sizes.toReversed();
  const dtype = PLAIN_TYPES.get(type);
  if (dtype) return { shape, dtype };
  const block = BLOCK_TYPES.get(type);
  if (!block) {
    throw unsupported(`${subject} has unknown ggml type ${type}; use another quantization`);
  }
  const [quantization, values, bytes] = block;
  const [row = 1] = sizes;
  if (row % values !== 0) {
    throw badFile(`${subject} has rows of ${row} values, but ${quantization} packs ${values} each`);
  }
  return { shape: shape.with(-1, (row / values) * bytes), dtype: 'uint8', quantization };
}

function checkApart(tensors: Contents['tensors']): void {
  const inOrder = [...tensors]
    .filter(([, { storage }]) => storage.nbytes > 0)
    .sort(([, a], [, b]) => a.storage.position - b.storage.position);
  let previous = { name: '', end: 0 };
  for (const [name, { storage }] of inOrder) {
    if (storage.position < previous.end) {
      throw badFile(`tensors ${quote(previous.name)} and ${quote(name)} overlap`);
    }
    previous = { name, end: storage.position + storage.nbytes };
  }
}
