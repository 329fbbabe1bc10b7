// The table of formats. Readers are imported on first use, so that they add nothing to the
// package's import. Writers are not: `save` must reach its tensors before it first yields.
import { extname } from 'node:path';
import type { FormatName, Reader, Writer } from './format.js';
import { badFile, invalid, quote, unsupported } from './messages.js';
import { layOutSafetensors } from './safetensors/write.js';
import type { Source } from './source.js';

interface Format {
  readonly name: FormatName;
  readonly title: string;
  /** Matches the file's first bytes, read as Latin-1. */
  readonly signature: RegExp;
  readonly extensions: readonly string[];
  readonly importReader?: () => Promise<Reader>;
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
  { name: 'gguf', title: 'a GGUF file', signature: /^GGUF/, extensions: ['.gguf'] },
  { name: 'npy', title: 'a NumPy .npy file', signature: /^\x93NUMPY/, extensions: ['.npy'] },
  {
    name: 'npz',
    title: 'a NumPy .npz file',
    signature: /^PK.{28}[^/]*\.npy/s,
    extensions: ['.npz'],
  },
  {
    name: 'pytorch',
    title: 'a zip or pickle, such as a PyTorch checkpoint',
    signature: /^(PK|\x80)\p{Cc}/u,
    extensions: ['.pt', '.pth', '.bin', '.ckpt'],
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
  [
    /^\s*\{\s*"/,
    () => unsupported('this is JSON, such as the index of a sharded model; load each shard'),
  ],
  [/^.{1,8}$/s, () => badFile('the file is cut short before its header')],
];

const SIGNATURE_BYTES = 256;

/** Tells the format by the file's content, whatever its name. */
export async function readerFor(source: Source, allowed: readonly FormatName[]): Promise<Reader> {
  const first = await source.read(0, Math.min(source.size, SIGNATURE_BYTES));
  const start = String.fromCharCode(...first);
  const format = FORMATS.find(({ signature }) => signature.test(start));
  if (!format) {
    const lookalike = LOOKALIKES.find(([signature]) => signature.test(start));
    const problem = `no tensor format starts with ${quote(start.slice(0, 16))}`;
    throw lookalike?.[1]() ?? badFile(problem, 'check that this is the right file');
  }
  if (!allowed.includes(format.name)) {
    throw unsupported(`this is ${format.title}, but the format option omits '${format.name}'`);
  }
  if (!format.importReader) {
    throw unsupported(`this is ${format.title}, which cannot be read; convert it to safetensors`);
  }
  return format.importReader();
}

export function writerFor(path: string): Writer {
  const extension = extname(path).toLowerCase();
  const format = FORMATS.find(({ extensions }) => extensions.includes(extension));
  if (format?.writer) return format.writer;
  const writable = FORMATS.flatMap(({ writer, extensions }) => (writer ? extensions : []));
  const cure = `end the name with ${writable.join(' or ')}`;
  throw format
    ? unsupported(`${extension} files cannot be written; ${cure}`)
    : invalid(`the extension picks the format, and ${quote(extension)} names none; ${cure}`);
}
