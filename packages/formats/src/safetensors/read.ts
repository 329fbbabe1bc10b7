import { isUtf8 } from 'node:buffer';
import { isRecord } from '../arguments.js';
import {
  byteCount,
  type Contents,
  MAX_HEADER_BYTES,
  type Metadata,
  type TensorDescription,
} from '../format.js';
import { jsonMembers, parseJson } from '../json-members.js';
import { badFile, quote, showShape, unsupported } from '../messages.js';
import { asBuffer, type Source } from '../source.js';
import { checkDescription, isCount, type StoredBytes, StoredTensor } from '../stored.js';
import { DTYPE_CODES, LENGTH_BYTES, METADATA_KEY, PAIRED_DTYPE } from './spec.js';

/** Far more than any real entry needs. It bounds what parsing one can allocate. */
const MAX_ENTRY_LENGTH = 2 ** 16;

/** As nearly every writer spells an entry. Its offsets are short enough to be exact. */
const USUAL_ENTRY =
  /^\{("dtype": ?"\w+", ?"shape": ?\[[\d, ]*\]), ?"data_offsets": ?\[(0|[1-9]\d{0,14}), ?(0|[1-9]\d{0,14})\]\}$/;

const DTYPES_BY_CODE = new Map([...DTYPE_CODES].map(([dtype, code]) => [code, dtype]));

/** A tensor's bytes, which are its own storage. */
interface Entry extends StoredBytes {
  readonly name: string;
  readonly description: TensorDescription;
}

export async function readSafetensors(source: Source): Promise<Contents> {
  const header = await readHeader(source);
  const dataStart = LENGTH_BYTES + header.length;
  const entries: Entry[] = [];
  const descriptions = new Map<string, TensorDescription>();
  let metadata: Metadata = {};
  for (const [name, text] of jsonMembers(header.toString(), 'the header')) {
    if (name === METADATA_KEY) metadata = parseMetadata(text);
    else entries.push(parseEntry(name, text, source, dataStart, descriptions));
  }
  checkCoverage(entries, dataStart, source.size);
  const tensors = new Map<string, StoredTensor>();
  for (const entry of entries) {
    tensors.set(entry.name, new StoredTensor('a tensor', entry, entry.description));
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
  const header = asBuffer(await source.read(LENGTH_BYTES, Number(length)));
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

/** `descriptions` remembers those that have been checked, by the text that spells them. */
function parseEntry(
  name: string,
  text: string,
  source: Source,
  dataStart: number,
  descriptions: Map<string, TensorDescription>,
): Entry {
  const usual = USUAL_ENTRY.exec(text);
  const known = usual && descriptions.get(usual[1]);
  const { description, begin, end } = known
    ? { description: known, begin: Number(usual[2]), end: Number(usual[3]) }
    : parseFields(`tensor ${quote(name)}`, text);
  if (usual && !known) descriptions.set(usual[1], description);
  const nbytes = byteCount(description);
  if (end - begin !== nbytes) {
    const needs = `${description.dtype} ${showShape(description.shape)} takes ${nbytes} bytes`;
    throw badFile(`tensor ${quote(name)} has data_offsets [${begin}, ${end}], but ${needs}`);
  }
  return { source, position: dataStart + begin, nbytes, name, description };
}

const areCounts = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every(isCount);

/** By hand, since a schema takes longer than all the rest of loading a small tensor. */
function parseFields(subject: string, text: string) {
  if (text.length > MAX_ENTRY_LENGTH) {
    throw badFile(
      `${subject} takes ${text.length} characters of the header, which no tensor needs`,
    );
  }
  const entry = parseJson(text, subject);
  if (!isRecord(entry)) {
    throw badFile(`${subject} must be an object with dtype, shape and data_offsets`);
  }
  const { dtype, shape, data_offsets } = entry;
  if (typeof dtype !== 'string') throw badFile(`${subject} needs a dtype that is a string`);
  if (!areCounts(shape)) {
    throw badFile(`${subject} needs a shape that lists whole numbers from 0 to 2^53 - 1`);
  }
  if (!areCounts(data_offsets) || data_offsets.length !== 2) {
    throw badFile(`${subject} needs data_offsets that are two whole numbers from 0 to 2^53 - 1`);
  }
  const [begin, end] = data_offsets;
  return { description: describe(subject, dtype, shape), begin, end };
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
function checkCoverage(entries: readonly Entry[], dataStart: number, size: number): void {
  const inOrder = entries.toSorted((a, b) => a.position - b.position || a.nbytes - b.nbytes);
  let [previous, end] = ['', dataStart];
  for (const { name, position, nbytes } of inOrder) {
    const gap = position - end;
    if (gap < 0) throw badFile(`tensors ${quote(previous)} and ${quote(name)} overlap`);
    if (gap > 0) throw badFile(`a gap of ${gap} bytes comes before tensor ${quote(name)}`);
    previous = name;
    end = position + nbytes;
  }
  if (end > size) throw badFile(`the file is cut short: it has ${size} of ${end} bytes`);
  if (end < size) throw badFile(`${size - end} stray bytes end the file`);
}
