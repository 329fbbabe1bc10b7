import { isUtf8 } from 'node:buffer';
import { malformed, narrowInteger } from './objects.js';
import { decodeText } from './text.js';

/** The bytes ended inside a pickle. A caller that has read only part of the file can read more. */
export class EndOfBytes extends Error {}

const LONGEST_LINE = 1024;
const NEWLINE = 0x0a;

/** Reads the arguments of pickle's instructions. */
export class Cursor {
  position = 0;
  readonly #bytes: Buffer;

  constructor({ buffer, byteOffset, length }: Uint8Array) {
    this.#bytes = Buffer.from(buffer, byteOffset, length);
  }

  byte(): number {
    return this.#bytes[this.skip(1)];
  }

  unsigned(width: 2 | 4): number {
    const at = this.skip(width);
    return width === 2 ? this.#bytes.readUInt16LE(at) : this.#bytes.readUInt32LE(at);
  }

  length64(): number {
    return Number(this.#bytes.readBigUInt64LE(this.skip(8)));
  }

  int32(): number {
    return this.#bytes.readInt32LE(this.skip(4));
  }

  float(): number {
    return this.#bytes.readDoubleBE(this.skip(8));
  }

  /** Little-endian two's complement. */
  integer(length: number): number | bigint {
    const hex = Buffer.from(this.bytes(length)).reverse().toString('hex');
    return narrowInteger(BigInt.asIntN(8 * length, BigInt(`0x0${hex}`)));
  }

  /** Protocol 1 spells out booleans and long integers. */
  decimal(): number | bigint | boolean {
    const line = this.line();
    if (line === '00' || line === '01') return line === '01';
    if (!/^-?\d+L?$/.test(line)) throw malformed('an integer has other characters than digits');
    return narrowInteger(BigInt(line.replace('L', '')));
  }

  bytes(length: number): Buffer {
    return this.#bytes.subarray(this.skip(length), this.position);
  }

  text(length: number): string {
    const start = this.skip(length);
    const text = this.#bytes.toString('utf8', start, this.position);
    return text.includes('\ufffd') ? decodeText(this.#bytes.subarray(start, this.position)) : text;
  }

  /** Python 2 had one type for text and bytes. */
  textOrBytes(length: number): string | Buffer {
    const bytes = this.bytes(length);
    return isUtf8(bytes) ? bytes.toString() : bytes;
  }

  line(): string {
    const ahead = this.#bytes.subarray(this.position, this.position + LONGEST_LINE);
    const length = ahead.indexOf(NEWLINE);
    if (length >= 0) return this.text(length + 1).slice(0, -1);
    throw ahead.length < LONGEST_LINE ? new EndOfBytes() : malformed('a name has no end');
  }

  /** Returns where the skipped bytes start. */
  skip(length: number): number {
    const start = this.position;
    if (length > this.#bytes.length - start) throw new EndOfBytes();
    this.position += length;
    return start;
  }
}
