import { isUtf8 } from 'node:buffer';
import * as z from 'zod/mini';
import {
  byteCount,
  type Contents,
  MAX_HEADER_BYTES,
  type Metadata,
  type TensorDescription,
} from '../format.js';
import { jsonMembers, parseJson } from '../json-members.js';
import { badFile, quote, showShape, unsupported } from '../messages.js';
import type { Source } from '../source.js';
import { checkDescription, StoredTensor } from '../stored.js';
import { DTYPE_CODES, LENGTH_BYTES, METADATA_KEY, PAIRED_DTYPE } from './spec.js';

/** Far more than any real entry needs. It bounds what parsing one can allocate. */
const MAX_ENTRY_LENGTH = 2 ** 16;

const DTYPES_BY_CODE = new Map([...DTYPE_CODES].map(([dtype, code]) => [code, dtype]));

const count = (error: string) => z.int(error).check(z.gte(0, error));
const BAD_SHAPE = 'needs a shape that lists whole numbers from 0 to 2^53 - 1';
const BAD_OFFSETS = 'needs data_offsets that are two whole numbers from 0 to 2^53 - 1';
const entrySchema = z.object(
  {
    dtype: z.string('needs a dtype that is a string'),
    shape: z.array(count(BAD_SHAPE), BAD_SHAPE),
    data_offsets: z.tuple([count(BAD_OFFSETS), count(BAD_OFFSETS)], BAD_OFFSETS),
  },
  'must be an object with dtype, shape and data_offsets',
);

interface Entry extends TensorDescription {
  readonly position: number;
}

export async function readSafetensors(source: Source): Promise<Contents> {
  const header = await readHeader(source);
  const dataStart = LENGTH_BYTES + header.length;
  const entries = new Map<string, Entry>();
  let metadata: Metadata = {};
  for (const [name, text] of jsonMembers(header.toString(), 'the header')) {
    if (name === METADATA_KEY) metadata = parseMetadata(text);
    else entries.set(name, parseEntry(`tensor ${quote(name)}`, text, dataStart));
  }
  checkCoverage(entries, dataStart, source.size);
  const tensors = new Map<string, StoredTensor>();
  for (const [name, entry] of entries) {
    const storage = { source, position: entry.position, nbytes: byteCount(entry) };
    tensors.set(name, new StoredTensor('a tensor', storage, entry));
  }
  return { tensors, metadata };
}

async function readHeader(source: Source): Promise<Buffer> {
  const length = Buffer.from(await source.read(0, LENGTH_BYTES)).readBigUInt64LE();
  if (length > MAX_HEADER_BYTES) {
    throw badFile(`the header claims ${length} bytes, and the limit is ${MAX_HEADER_BYTES}`);
  }
  const available = source.size - LENGTH_BYTES;
  if (length > available) {
    throw badFile(`the file is cut short: it has ${available} of its header's ${length} bytes`);
  }
  const header = Buffer.from(await source.read(LENGTH_BYTES, Number(length)));
  if (!isUtf8(header)) throw badFile('the header is not UTF-8');
  return header;
}

function parseMetadata(text: string): Metadata {
  if (text === 'null') return {};
  const pairs = Array.from(jsonMembers(text, 'the metadata'), ([name, value]) => {
    const parsed = value.startsWith('"') ? parseJson(value, 'the metadata') : undefined;
    if (typeof parsed !== 'string') throw badFile(`the metadata's ${quote(name)} is not a string`);
    return [name, parsed] as const;
  });
  return Object.fromEntries(pairs);
}

function parseEntry(subject: string, text: string, dataStart: number): Entry {
  if (text.length > MAX_ENTRY_LENGTH) {
    throw badFile(
      `${subject} takes ${text.length} characters of the header, which no tensor needs`,
    );
  }
  const entry = entrySchema.safeParse(parseJson(text, subject));
  if (!entry.success) throw badFile(`${subject} ${entry.error.issues[0].message}`);
  const description = describe(subject, entry.data.dtype, entry.data.shape);
  const [begin, end] = entry.data.data_offsets;
  const nbytes = byteCount(description);
  if (end - begin !== nbytes) {
    const needs = `${description.dtype} ${showShape(description.shape)} takes ${nbytes} bytes`;
    throw badFile(`${subject} has data_offsets [${begin}, ${end}], but ${needs}`);
  }
  return { shape: description.shape, dtype: description.dtype, position: dataStart + begin };
}

function describe(subject: string, code: string, shape: number[]): TensorDescription {
  const dtype = DTYPES_BY_CODE.get(code);
  if (!dtype) {
    const known = [...DTYPES_BY_CODE.keys()].join(', ');
    throw unsupported(`${subject} has dtype ${quote(code)}; export it as one of ${known}`);
  }
  checkDescription(subject, { shape, dtype });
  if (dtype !== PAIRED_DTYPE) return { shape, dtype };
  const last = shape.at(-1) ?? 1;
  if (last % 2 !== 0) {
    throw unsupported(`${subject} is ${code} ${showShape(shape)}; pad its rows to an even length`);
  }
  return { shape: shape.with(-1, last / 2), dtype };
}

/** The tensors must tile the rest of the file, so that it can hide nothing between them. */
function checkCoverage(tensors: Map<string, Entry>, dataStart: number, size: number): void {
  const ranges = Array.from(tensors, ([name, tensor]) => ({
    name,
    begin: tensor.position,
    end: tensor.position + byteCount(tensor),
  })).sort((a, b) => a.begin - b.begin || a.end - b.end);
  let previous = { name: '', end: dataStart };
  for (const range of ranges) {
    const gap = range.begin - previous.end;
    if (gap < 0) throw badFile(`tensors ${quote(previous.name)} and ${quote(range.name)} overlap`);
    if (gap > 0) throw badFile(`a gap of ${gap} bytes comes before tensor ${quote(range.name)}`);
    previous = range;
  }
  if (previous.end > size) {
    throw badFile(`the file is cut short: it has ${size} of ${previous.end} bytes`);
  }
  if (previous.end < size) throw badFile(`${size - previous.end} stray bytes end the file`);
}
