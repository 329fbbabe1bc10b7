import yauzl from 'yauzl';
import { MAX_HEADER_BYTES } from '../format.js';
import { badFile, quote, unsupported } from '../messages.js';
import { visitScattered } from '../scattered.js';
import type { Source } from '../source.js';
import { DEFLATED, LOCAL_HEADER_BYTES, LOCAL_SIGNATURE, STORED } from './spec.js';

export interface ZipMember {
  readonly name: string;
  /** The byte of the file at which its data starts. */
  readonly position: number;
  /** Once inflated. */
  readonly size: number;
  readonly sizeInFile: number;
  readonly deflated: boolean;
  readonly crc32: number;
}

/** A member whose `position` is still that of its local header. */
type Listed = { -readonly [Key in keyof ZipMember]: ZipMember[Key] };

/** Deflate cannot do better, so a member that claims more is lying. */
const MAX_DEFLATE_RATIO = 1032;
const WINDOW_BYTES = 2 ** 18;

/** The members by name, in the directory's order. They lie within the file and do not overlap. */
export async function readZip(source: Source): Promise<Map<string, ZipMember>> {
  const members = new Map<string, Listed>();
  for await (const entry of directoryOf(source)) {
    const member = describe(entry);
    if (member.name.endsWith('/')) continue;
    if (members.has(member.name)) throw badFile(`the zip has two members ${quote(member.name)}`);
    members.set(member.name, member);
  }
  const inOrder = [...members.values()].sort((a, b) => a.position - b.position);
  // Overlapping members are how a small zip unpacks to terabytes.
  const limits = inOrder.map((_, index) => inOrder[index + 1]?.position ?? source.size);
  const checkLimits = (before: number) => {
    const over = inOrder.find((m, index) => m.position + before + m.sizeInFile > limits[index]);
    if (over) throw badFile(`zip member ${quote(over.name)} overlaps the next or the file's end`);
  };
  checkLimits(LOCAL_HEADER_BYTES);
  await skipLocalHeaders(source, inOrder);
  checkLimits(0);
  return members;
}

async function* directoryOf(source: Source): AsyncGenerator<yauzl.Entry> {
  const reader = new WindowedReader(source);
  try {
    // Names are only keys here, so yauzl's checks on paths would refuse harmless files.
    const options = { decodeStrings: false };
    yield* (await yauzl.fromRandomAccessReaderPromise(reader, source.size, options)).eachEntry();
  } catch (error) {
    // yauzl's own errors have no code.
    if (!(error instanceof Error) || 'code' in error) throw error;
    throw badFile(`the zip is damaged or cut short (${error.message.split('. ')[0]})`);
  }
}

/** Serves yauzl's two small reads for each member from a few large ones. */
class WindowedReader extends yauzl.RandomAccessReader {
  readonly #source: Source;
  #window: Uint8Array = new Uint8Array();
  #start = 0;
  #served = 0;

  constructor(source: Source) {
    super();
    this.#source = source;
  }

  override read(
    into: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null, count?: number) => void,
  ): void {
    this.#bytesAt(position, length).then((bytes) => {
      into.set(bytes, offset);
      done(null, length);
    }, done);
  }

  async #bytesAt(position: number, length: number): Promise<Uint8Array> {
    const left = this.#source.size - position;
    if (length > left) throw badFile("the zip's directory runs past the end of the file");
    this.#served += length;
    if (this.#served > MAX_HEADER_BYTES) {
      throw unsupported(`the zip's directory is over the limit of ${MAX_HEADER_BYTES} bytes`);
    }
    if (position < this.#start || position + length > this.#start + this.#window.length) {
      this.#window = await this.#source.read(position, Math.min(WINDOW_BYTES, left));
      this.#start = position;
    }
    return this.#window.subarray(position - this.#start, position - this.#start + length);
  }
}

function describe(entry: yauzl.Entry): Listed {
  const { compressionMethod: method, compressedSize: sizeInFile, uncompressedSize: size } = entry;
  const name = entry.fileNameRaw.toString();
  if (entry.isEncrypted()) throw unsupported('the zip is encrypted; zip it with no password');
  if (method !== STORED && method !== DEFLATED) {
    const problem = `zip member ${quote(name)} has compression method ${method}`;
    throw unsupported(`${problem}; zip it again, stored or deflated`);
  }
  if (size > sizeInFile * MAX_DEFLATE_RATIO) {
    throw badFile(`zip member ${quote(name)} claims that ${sizeInFile} bytes inflate to ${size}`);
  }
  const position = entry.relativeOffsetOfLocalHeader;
  return { name, position, size, sizeInFile, deflated: method === DEFLATED, crc32: entry.crc32 };
}

/** Only a local header knows its own length: PyTorch pads it to align the data. */
function skipLocalHeaders(source: Source, inOrder: readonly Listed[]): Promise<void> {
  const positions = inOrder.map(({ position }) => position);
  return visitScattered(source, positions, LOCAL_HEADER_BYTES, (header, index) => {
    const member = inOrder[index];
    if (header.getUint32(0, true) !== LOCAL_SIGNATURE) {
      throw badFile(`zip member ${quote(member.name)} is not where the directory says`);
    }
    const nameBytes = header.getUint16(LOCAL_HEADER_BYTES - 4, true);
    const extraBytes = header.getUint16(LOCAL_HEADER_BYTES - 2, true);
    member.position += LOCAL_HEADER_BYTES + nameBytes + extraBytes;
  });
}
