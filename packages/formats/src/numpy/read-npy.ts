import { type Contents, columnMajorStrides } from '../format.js';
import { badFile, quote, unsupported } from '../messages.js';
import { asBuffer, type Source } from '../source.js';
import { type StoredBytes, StoredTensor, type StoredView } from '../stored.js';
import { contentsOfTree } from '../stored-tree.js';
import { parseDescr } from './descr.js';
import { LENGTH_POSITION, MAGIC } from './spec.js';

/** What NumPy pads nearly every header to, so that one read is enough. */
export const USUAL_HEADER_BYTES = 128;
/** NumPy itself stops at 10,000. */
const MAX_LENGTH = 2 ** 16;

const MEMBER =
  /\s*u?(?:'(\w+)'|"(\w+)")\s*:\s*u?('[^']*'|"[^"]*"|True|False|\([^()]*\))\s*(?:,|$)/gy;

export interface Header {
  /** Where the elements start. */
  readonly end: number;
  readonly view: StoredView;
  readonly byteOrder: 'little' | 'big';
}

export async function readNpy(source: Source): Promise<Contents> {
  const whole = { source, position: 0, nbytes: source.size };
  const header = await readHeader(whole, (length) => source.read(0, length));
  return contentsOfTree(arrayIn(whole, header));
}

/** `file` holds a whole .npy, and `readStart` gives its first bytes. */
export async function readHeader(
  file: StoredBytes,
  readStart: (length: number) => Promise<Uint8Array>,
): Promise<Header> {
  const read = async (length: number) => asBuffer(await readStart(length)).toString('latin1');
  const first = await read(Math.min(USUAL_HEADER_BYTES, file.nbytes));
  const [start, end] = locateHeader(first);
  if (end > file.nbytes) throw cutShort();
  return interpret(end <= first.length ? first : await read(end), start, end);
}

/** The header, if a file's first bytes hold all of it. Arrays of one shape share a `parsed` one. */
export function headerIn(first: string, parsed: Map<string, Header>): Header | undefined {
  const [start, end] = locateHeader(first);
  if (end > first.length) return undefined;
  const key = first.slice(0, end);
  if (!parsed.has(key)) parsed.set(key, interpret(first, start, end));
  return parsed.get(key);
}

export function arrayIn(file: StoredBytes, { end, view, byteOrder }: Header): StoredTensor {
  const { source, position, nbytes } = file;
  const storage = { source, position: position + end, nbytes: nbytes - end, byteOrder };
  return new StoredTensor('the array', storage, view);
}

/** Version 3 is UTF-8, but only the field names of structured arrays can show it. */
function interpret(latin1: string, start: number, end: number): Header {
  const { descr, fortranOrder, shape } = parseHeader(latin1.slice(start, end));
  const { dtype, byteOrder } = parseDescr(descr);
  const strides = fortranOrder ? columnMajorStrides(shape) : undefined;
  return { end, view: { dtype, shape, strides }, byteOrder };
}

const cutShort = () => badFile('the .npy is cut short inside its header');

function locateHeader(first: string): [start: number, end: number] {
  if (!first.startsWith(MAGIC)) throw badFile('this is not a .npy');
  const version = first.charCodeAt(MAGIC.length);
  const width = version === 1 ? 2 : 4;
  const start = LENGTH_POSITION + width;
  if (first.length < start) throw cutShort();
  if (version < 1 || version > 3) {
    throw unsupported(`this .npy has version ${version}; save it as version 1, 2 or 3`);
  }
  let length = 0;
  for (let at = start - 1; at >= LENGTH_POSITION; at--)
    length = 256 * length + first.charCodeAt(at);
  if (length > MAX_LENGTH) {
    throw badFile(`the header claims ${length} bytes, and the limit is ${MAX_LENGTH}`);
  }
  return [start, start + length];
}

function parseHeader(padded: string) {
  const text = padded.trim();
  if (/['"]descr['"]\s*:\s*[[(]/.test(text)) {
    throw unsupported('this is a structured array; save each field as an array of its own');
  }
  const body = text.startsWith('{') && text.endsWith('}') ? text.slice(1, -1).trim() : '';
  const members = [...body.matchAll(MEMBER)];
  const fields = new Map(members.map(([, single, double, value]) => [single ?? double, value]));
  const descr = fields.get('descr')?.match(/^['"](.*)['"]$/)?.[1];
  const order = fields.get('fortran_order');
  const shape = parseShape(fields.get('shape') ?? '');
  const isWhole = members.length === 3 && members.map(([all]) => all).join('') === body;
  if (!isWhole || descr === undefined || !shape || (order !== 'True' && order !== 'False')) {
    throw badFile(`the header ${quote(text)} is not a dict of descr, fortran_order and shape`);
  }
  return { descr, fortranOrder: order === 'True', shape };
}

function parseShape(tuple: string): number[] | undefined {
  if (!tuple.startsWith('(')) return undefined;
  const sizes = tuple.slice(1, -1).split(',');
  if (sizes.at(-1)?.trim() === '') sizes.pop();
  // Python 2 wrote an L after a long.
  const valid = sizes.every((size) => /^\d+L?$/.test(size.trim()));
  return valid ? sizes.map((size) => Number.parseInt(size, 10)) : undefined;
}
