// The table of formats. Readers are imported on first use, so that they add nothing to the
// package's import. Writers are not: `save` must reach its tensors before it first yields.
import { extname } from 'node:path';
import type { FormatName, Reader, Writer } from './format.js';
import { badFile, invalid, quote, unsupported } from './messages.js';
import { MEMBER_SUFFIX } from './numpy/spec.js';
import { layOutNpy, layOutNpz } from './numpy/write.js';
import { layOutPyTorch } from './pytorch/write.js';
import { layOutSafetensors } from './safetensors/write.js';
import { INDEX_SUFFIX } from './shards/index-file.js';
import type { Source } from './source.js';
import { LOCAL_HEADER_BYTES } from './zip/spec.js';

interface Format {
  readonly name: FormatName;
  readonly title: string;
  /** Matches the file's first bytes, read as Latin-1. */
  readonly signature: { test(start: string): boolean };
  readonly extensions: readonly string[];
  readonly importReader: () => Promise<Reader>;
  readonly writer?: Writer;
}

// The first match wins. safetensors leads because its header's length can spell a short signature.
const FORMATS: readonly Format[] = [
  {
    name: 'safetensors',
    title: 'a safetensors file',
    signature: /^.{4}\0{4}[{ \t\r\n]/s,
    extensions: ['.safetensors'],
    importReader: async () => (await import('./safetensors/read.js')).readSafetensors,
    writer: layOutSafetensors,
  },
  {
    name: 'gguf',
    title: 'a GGUF file',
    signature: /^GGUF/,
    extensions: ['.gguf'],
    importReader: async () => (await import('./gguf/read.js')).readGguf,
  },
  {
    name: 'npy',
    title: 'a NumPy .npy file',
    signature: /^\x93NUMPY/,
    extensions: ['.npy'],
    importReader: async () => (await import('./numpy/read-npy.js')).readNpy,
    writer: layOutNpy,
  },
  {
    name: 'npz',
    title: 'a NumPy .npz file',
    signature: { test: isZipOfArrays },
    extensions: ['.npz'],
    importReader: async () => (await import('./numpy/read-npz.js')).readNpz,
    writer: layOutNpz,
  },
  {
    name: 'pytorch',
    title: 'a zip or pickle, such as a PyTorch checkpoint',
    // Pickle's protocol 1 has no signature, and starts with PyTorch's magic number in decimal.
    signature: /^(PK|\x80)\p{Cc}|^L119547037146038801333356L/u,
    extensions: ['.pt', '.pth', '.bin', '.ckpt'],
    importReader: async () => (await import('./pytorch/read.js')).readPyTorch,
    writer: layOutPyTorch,
  },
];

/** What people often have in place of a tensor file. */
const LOOKALIKES: readonly (readonly [RegExp, () => Error])[] = [
  [/^$/, () => badFile('the file is empty')],
  [
    /^version \S+git-lfs/,
    () => badFile('this is a Git LFS pointer, not the file itself', 'run `git lfs pull`'),
  ],
  [/^\s*<(!doctype|html|\?xml)/i, () => badFile('this is a web page, left by a failed download')],
  [/^(\xff\xfe|\xfe\xff)/, () => badFile('this is UTF-16 text', 'save an index as UTF-8')],
  [
    /^.{257}ustar/s,
    () =>
      unsupported('this is a tar archive; unpack it, or if it is from PyTorch 0.1, save it again'),
  ],
  [/^.{1,8}$/s, () => badFile('the file is cut short before its header')],
];

const SIGNATURE_BYTES = 512;
const LONGEST_ZIP_START = LOCAL_HEADER_BYTES + 0xffff;
const JSON_START = /^(\xef\xbb\xbf)?\s*\{/;

/** Tells the format by the file's content, whatever its name. */
export async function detect(source: Source): Promise<FormatName | 'index'> {
  const read = async (length: number) =>
    Buffer.from(await source.read(0, Math.min(source.size, length))).toString('latin1');
  const first = await read(SIGNATURE_BYTES);
  const start = first.startsWith('PK') ? await read(LONGEST_ZIP_START) : first;
  const format = FORMATS.find(({ signature }) => signature.test(start));
  if (format) return format.name;
  // A safetensors header of 123 bytes starts with a brace too, but text has no zeros.
  if (JSON_START.test(start) && !start.includes('\0')) return 'index';
  const lookalike = LOOKALIKES.find(([signature]) => signature.test(start));
  const problem = `no tensor format starts with ${quote(start.slice(0, 16))}`;
  throw lookalike?.[1]() ?? badFile(problem, 'check that this is the right file');
}

/** An empty zip, or one whose first member is a .npy. */
function isZipOfArrays(start: string): boolean {
  if (!start.startsWith('PK\x03\x04')) return start.startsWith('PK\x05\x06');
  const at = LOCAL_HEADER_BYTES - 4;
  const nameLength = start.charCodeAt(at) + 256 * start.charCodeAt(at + 1);
  return start.slice(LOCAL_HEADER_BYTES, LOCAL_HEADER_BYTES + nameLength).endsWith(MEMBER_SUFFIX);
}

const formatNamed = (name: FormatName) => FORMATS.find((format) => format.name === name) as Format;

export const extensionsOf = (name: FormatName): readonly string[] => formatNamed(name).extensions;

const readers = new Map<FormatName, Reader>();

export async function readerOf(name: FormatName, allowed: readonly FormatName[]): Promise<Reader> {
  const { title, importReader } = formatNamed(name);
  if (!allowed.includes(name)) {
    throw unsupported(`this is ${title}, but the format option omits '${name}'`);
  }
  // Even a repeated import takes a turn through the module loader.
  const reader = readers.get(name) ?? (await importReader());
  readers.set(name, reader);
  return reader;
}

/** An index has the extension of its shards. */
const extensionOf = (path: string) =>
  extname(path.endsWith(INDEX_SUFFIX) ? path.slice(0, -INDEX_SUFFIX.length) : path).toLowerCase();

/** The format that `save` takes a path to name. */
export function formatOfPath(path: string): FormatName | undefined {
  return FORMATS.find(({ extensions }) => extensions.includes(extensionOf(path)))?.name;
}

export function writerFor(path: string): Writer {
  const [name, extension] = [formatOfPath(path), extensionOf(path)];
  const writer = name && formatNamed(name).writer;
  if (writer) return writer;
  const writable = FORMATS.flatMap(({ writer, extensions }) => (writer ? extensions[0] : []));
  const cure = `end the name with ${writable.join(', ')}`;
  throw name
    ? unsupported(`${extension} files cannot be written; ${cure}`)
    : invalid(`the extension picks the format, and ${quote(extension)} names none; ${cure}`);
}
