// A GGUF header is the magic, a version, two counts, the metadata and the tensors' descriptions.
// Nothing says how long it is, so it is parsed from a prefix of the file that grows until it fits.
import { MAX_DIMS } from '@tensorferry/core';
import { MAX_HEADER_BYTES, type MetadataValue } from '../format.js';
import { badFile, quote, unsupported } from '../messages.js';
import type { Source } from '../source.js';

export interface TensorInfo {
  /** Innermost first. */
  readonly sizes: readonly number[];
  readonly type: number;
  /** In bytes, from the start of the data. */
  readonly offset: number;
}

export interface Header {
  readonly metadata: ReadonlyMap<string, MetadataValue>;
  readonly tensors: ReadonlyMap<string, TensorInfo>;
  readonly littleEndian: boolean;
  readonly length: number;
}

const FIRST_READ = 2 ** 16;
const GROWTH = 4;
const VERSION_POSITION = 4;
const MAX_NESTING = 8;
/** Ten times what the largest vocabularies need. A byte of the file can take many of the heap. */
const MAX_VALUES = 2 ** 23;
const MAX_NAMES = 2 ** 20;

/** The header goes on to this byte, which has not been read. */
class Unread {
  constructor(readonly end: number) {}
}

export async function readHeader(source: Source): Promise<Header> {
  const most = Math.min(source.size, MAX_HEADER_BYTES);
  for (let length = FIRST_READ; ; ) {
    try {
      return new Parser(await source.read(0, Math.min(length, most))).header();
    } catch (error) {
      if (!(error instanceof Unread)) throw error;
      if (error.end > source.size) throw badFile('the file is cut short inside its GGUF header');
      if (error.end > most) throw badFile(`the header is over the limit of ${most} bytes`);
      length = GROWTH * error.end;
    }
  }
}

class Parser {
  readonly #bytes: Buffer;
  readonly #view: DataView;
  #at = VERSION_POSITION;
  #little = true;
  #values = 0;

  constructor({ buffer, byteOffset, length }: Uint8Array) {
    this.#bytes = Buffer.from(buffer, byteOffset, length);
    this.#view = new DataView(buffer, byteOffset, length);
  }

  header(): Header {
    this.#checkVersion();
    const tensorCount = this.#nameCount('tensors');
    const metadata = new Map<string, MetadataValue>();
    for (let left = this.#nameCount('metadata keys'); left > 0; left--) {
      const [key, value] = [this.#string(), this.#value(this.#uint32())];
      // Early writers repeated keys, and ggml took the first.
      if (!metadata.has(key)) metadata.set(key, value);
    }
    const tensors = new Map<string, TensorInfo>();
    while (tensors.size < tensorCount) {
      const name = this.#string();
      if (tensors.has(name)) throw badFile(`the header has tensor ${quote(name)} twice`);
      tensors.set(name, this.#tensor(name));
    }
    return { metadata, tensors, littleEndian: this.#little, length: this.#at };
  }

  #checkVersion(): void {
    const at = this.#take(4);
    // Nothing else marks a big-endian file.
    this.#little = this.#view.getUint16(at) !== 0;
    const version = this.#view.getUint32(at, this.#little);
    if (version !== 2 && version !== 3) {
      throw unsupported(`this is GGUF version ${version}; convert the model to version 2 or 3`);
    }
  }

  #nameCount(kind: string): number {
    const count = this.#count();
    if (count <= MAX_NAMES) return count;
    throw badFile(`the header claims ${count} ${kind}, and the limit is ${MAX_NAMES}`);
  }

  #tensor(name: string): TensorInfo {
    const rank = this.#uint32();
    if (rank > MAX_DIMS) throw badFile(`tensor ${quote(name)} claims ${rank} dimensions`);
    const sizes = Array.from({ length: rank }, () => this.#count());
    return { sizes, type: this.#uint32(), offset: this.#count() };
  }

  #value(type: number, depth = 0): MetadataValue {
    const [view, little] = [this.#view, this.#little];
    switch (type) {
      case 0:
        return view.getUint8(this.#take(1));
      case 1:
        return view.getInt8(this.#take(1));
      case 2:
        return view.getUint16(this.#take(2), little);
      case 3:
        return view.getInt16(this.#take(2), little);
      case 4:
        return this.#uint32();
      case 5:
        return view.getInt32(this.#take(4), little);
      case 6:
        return view.getFloat32(this.#take(4), little);
      case 7:
        return view.getUint8(this.#take(1)) !== 0;
      case 8:
        return this.#string();
      case 9:
        return this.#array(depth + 1);
      case 10:
        return view.getBigUint64(this.#take(8), little);
      case 11:
        return view.getBigInt64(this.#take(8), little);
      case 12:
        return view.getFloat64(this.#take(8), little);
      default:
        throw badFile(`the metadata has a value of unknown type ${type}`);
    }
  }

  #array(depth: number): MetadataValue[] {
    if (depth > MAX_NESTING) throw badFile(`the metadata nests over ${MAX_NESTING} arrays deep`);
    const [type, length] = [this.#uint32(), this.#count()];
    this.#values += length;
    if (this.#values > MAX_VALUES) throw badFile(`the metadata claims over ${MAX_VALUES} values`);
    const values: MetadataValue[] = [];
    while (values.length < length) values.push(this.#value(type, depth));
    return values;
  }

  #string(): string {
    const start = this.#take(this.#count());
    return this.#bytes.toString('utf8', start, this.#at);
  }

  #uint32(): number {
    return this.#view.getUint32(this.#take(4), this.#little);
  }

  /** Inexact past 2^53, where every use of it is refused. */
  #count(): number {
    return Number(this.#view.getBigUint64(this.#take(8), this.#little));
  }

  #take(length: number): number {
    const start = this.#at;
    this.#at += length;
    if (this.#at > this.#bytes.length) throw new Unread(this.#at);
    return start;
  }
}
