import yauzl from 'yauzl';
import { MAX_HEADER_BYTES } from '../format.js';
import { badFile, quote, unsupported } from '../messages.js';
import { visitScattered } from '../scattered.js';
import { asBuffer, type Source } from '../source.js';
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
/** Each read that is served at once deepens the stack. */
const READS_AT_ONCE = 128;

/** The members by name, in the directory's order. They lie within the file and do not overlap. */
export async function readZip(source: Source): Promise<Map<string, ZipMember>> {
  const members = new Map<string, Listed>();
  await visitDirectory(source, (entry) => {
    const member = describe(entry);
    if (member.name.endsWith('/')) return;
    if (members.has(member.name)) throw badFile(`the zip has two members ${quote(member.name)}`);
    members.set(member.name, member);
  });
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

async function visitDirectory(source: Source, visit: (entry: yauzl.Entry) => void): Promise<void> {
  const reader = new WindowedReader(source);
  try {
    // Names are only keys here, so yauzl's checks on paths would refuse harmless files.
    const options = { decodeStrings: false, lazyEntries: true };
    const zip = await yauzl.fromRandomAccessReaderPromise(reader, source.size, options);
    // By events, since promises for each member would take most of the time.
    await new Promise((resolve, reject) => {
      zip.on('error', reject).on('end', resolve);
      zip.on('entry', (entry: yauzl.Entry) => {
        try {
          visit(entry);
          zip.readEntry();
        } catch (error) {
          reject(error);
        }
      });
      zip.readEntry();
    });
  } catch (error) {
    // yauzl's own errors have no code.
    if (!(error instanceof Error) || 'code' in error) throw error;
    throw badFile(`the zip is damaged or cut short (${error.message.split('. ')[0]})`);
  }
}

/** Serves yauzl's two small reads for each member from a few large ones. */
class WindowedReader extends yauzl.RandomAccessReader {
  readonly #source: Source;
  #window: Buffer = Buffer.alloc(0);
  #start = 0;
  #served = 0;
  #reads = 0;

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
    const serve = () => {
      this.#window.copy(into, offset, position - this.#start, position - this.#start + length);
      done(null, length);
    };
    this.#served += length;
    const atOnce = ++this.#reads % READS_AT_ONCE !== 0 && this.#served <= MAX_HEADER_BYTES;
    if (atOnce && this.#holds(position, length)) serve();
    else this.#moveWindow(position, length).then(serve, done);
  }

  #holds(position: number, length: number): boolean {
    return position >= this.#start && position + length <= this.#start + this.#window.length;
  }

  async #moveWindow(position: number, length: number): Promise<void> {
    const left = this.#source.size - position;
    if (length > left) throw badFile("the zip's directory runs past the end of the file");
    if (this.#served > MAX_HEADER_BYTES) {
      throw unsupported(`the zip's directory is over the limit of ${MAX_HEADER_BYTES} bytes`);
    }
    if (this.#holds(position, length)) return;
    this.#window = asBuffer(await this.#source.read(position, Math.min(WINDOW_BYTES, left)));
    this.#start = position;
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
  return visitScattered(
    source,
    positions,
    () => LOCAL_HEADER_BYTES,
    (bytes, at, index) => {
      const member = inOrder[index];
      if (bytes.readUInt32LE(at) !== LOCAL_SIGNATURE) {
        throw badFile(`zip member ${quote(member.name)} is not where the directory says`);
      }
      const nameBytes = bytes.readUInt16LE(at + LOCAL_HEADER_BYTES - 4);
      const extraBytes = bytes.readUInt16LE(at + LOCAL_HEADER_BYTES - 2);
      member.position += LOCAL_HEADER_BYTES + nameBytes + extraBytes;
    },
  );
}
