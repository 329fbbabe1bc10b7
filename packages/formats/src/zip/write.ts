// Lays out a zip of stored members. Zip libraries write one stream from front to back; here every
// member's place is known first, so that its data can go straight from a device to the file.
import { crc32 } from 'node:zlib';
import { joinCrcs } from '../crc.js';
import { type Frame, roundUp } from '../format.js';
import { invalid, quote } from '../messages.js';
import { LOCAL_HEADER_BYTES, LOCAL_SIGNATURE, STORED } from './spec.js';

const ALIGNMENT = 64;
const MAX_16 = 0xffff;
/** In a 32-bit field, this says that the zip64 field has the value. */
const MAX_32 = 0xffffffff;
const ZIP64_VERSION = 45;
const UTF8_FLAG = 0x800;
/** 1980-01-01, the first date that a zip can hold: equal tensors make equal files. */
const EPOCH = 0x21;
const ZIP64_TAG = 0x0001;
/** PyTorch's "FB". Readers skip the fields that they do not know. */
const PADDING_TAG = 0x4246;
const TAG_BYTES = 4;
const LISTING_BYTES = 46;
const END_RECORDS_BYTES = 56 + 20 + 22;
const MEMBERS_PER_FRAME = 1024;
const NO_BYTES = new Uint8Array();

export class ZipLayout {
  readonly #members: Member[] = [];
  #end = 0;

  /** A member's data is `preamble`, which starts at a multiple of 64, and then `nbytes` more. */
  add(name: string, nbytes: number, preamble: Uint8Array = NO_BYTES): Member {
    const member = new Member(name, this.#end, preamble, nbytes);
    this.#end = member.position + nbytes;
    if (!Number.isSafeInteger(this.#end)) {
      throw invalid('the tensors exceed 2^53 - 1 bytes; save fewer');
    }
    this.#members.push(member);
    return member;
  }

  /** The end of the file, once each member's `bytes` has been told its checksum. */
  *directory(): Generator<Frame> {
    let position = this.#end;
    for (let first = 0; first < this.#members.length; first += MEMBERS_PER_FRAME) {
      const group = this.#members.slice(first, first + MEMBERS_PER_FRAME);
      const fields = new Fields(group.reduce((sum, member) => sum + member.listingBytes, 0));
      for (const member of group) member.list(fields);
      yield { position, bytes: fields.bytes };
      position += fields.bytes.length;
    }
    yield { position, bytes: endRecords(this.#members.length, this.#end, position - this.#end) };
  }
}

/** It is also the header of its tensor: all that lies between that and the member before. */
class Member {
  /** Of the bytes after the preamble. */
  readonly position: number;
  readonly #name: string;
  readonly #nameBytes: number;
  readonly #start: number;
  readonly #preamble: Uint8Array;
  readonly #size: number;
  #crc = 0;

  constructor(name: string, start: number, preamble: Uint8Array, nbytes: number) {
    this.#name = name;
    this.#nameBytes = Buffer.byteLength(name);
    if (this.#nameBytes > MAX_16 || /[\0\p{Surrogate}]/u.test(name)) {
      const cure = 'use valid text, under 64 KiB, no NUL';
      throw invalid(`a zip cannot hold the name ${quote(name)}; ${cure}`);
    }
    this.#start = start;
    this.#preamble = preamble;
    this.#size = preamble.length + nbytes;
    const extra = zip64Bytes(this.#largeValues(0)) + TAG_BYTES;
    const least = start + LOCAL_HEADER_BYTES + this.#nameBytes + extra;
    this.position = roundUp(least, ALIGNMENT) + preamble.length;
  }

  get length(): number {
    return this.position - this.#start;
  }

  get listingBytes(): number {
    return LISTING_BYTES + this.#nameBytes + zip64Bytes(this.#largeValues(this.#start));
  }

  /** The local header and the preamble, given the CRC-32 of what follows them. */
  bytes(crc: number): Uint8Array {
    const preamble = this.#preamble;
    const nbytes = this.#size - preamble.length;
    this.#crc = preamble.length === 0 ? crc : joinCrcs(crc32(preamble), crc, nbytes);
    const large = this.#largeValues(0);
    const extra = this.length - preamble.length - LOCAL_HEADER_BYTES - this.#nameBytes;
    const padding = extra - zip64Bytes(large) - TAG_BYTES;
    const fields = new Fields(this.length).uint32(LOCAL_SIGNATURE);
    this.#describe(fields, extra).text(this.#name).zip64(large);
    fields.uint16(PADDING_TAG).uint16(padding).skip(padding);
    fields.bytes.set(preamble, this.length - preamble.length);
    return fields.bytes;
  }

  list(fields: Fields): void {
    const large = this.#largeValues(this.#start);
    const commentDiskAndAttributes = 10;
    fields.uint32(0x02014b50).uint16(ZIP64_VERSION);
    this.#describe(fields, zip64Bytes(large)).skip(commentDiskAndAttributes);
    fields.uint32(this.#start).text(this.#name).zip64(large);
  }

  /** What the local header and the listing share. */
  #describe(fields: Fields, extraBytes: number): Fields {
    fields.uint16(ZIP64_VERSION).uint16(UTF8_FLAG).uint16(STORED).uint16(0).uint16(EPOCH);
    fields.uint32(this.#crc).uint32(this.#size).uint32(this.#size);
    return fields.uint16(this.#nameBytes).uint16(extraBytes);
  }

  /** Of its two sizes and `start`, those that 32-bit fields cannot hold. */
  #largeValues(start: number): number[] {
    const sizes = this.#size >= MAX_32 ? [this.#size, this.#size] : [];
    return start >= MAX_32 ? [...sizes, start] : sizes;
  }
}

const zip64Bytes = ({ length }: readonly number[]) => (length === 0 ? 0 : TAG_BYTES + 8 * length);

function endRecords(count: number, position: number, size: number): Uint8Array {
  const fields = new Fields(END_RECORDS_BYTES);
  // NumPy knows an empty archive by its starting with the plain record.
  if (count > 0) {
    fields.uint32(0x06064b50).uint64(44).uint16(ZIP64_VERSION).uint16(ZIP64_VERSION).skip(8);
    fields.uint64(count).uint64(count).uint64(size).uint64(position);
    const zip64End = position + size;
    fields.uint32(0x07064b50).skip(4).uint64(zip64End).uint32(1);
  }
  fields.uint32(0x06054b50).skip(4).uint16(count).uint16(count);
  fields.uint32(size).uint32(position).skip(2);
  return fields.bytes.subarray(0, fields.at);
}

/** Writes little-endian numbers in turn. One that is too large for its field fills it with ones. */
class Fields {
  readonly bytes: Buffer;
  at = 0;

  constructor(length: number) {
    // From Node's pool, since a buffer of its own costs more than filling it.
    this.bytes = Buffer.allocUnsafe(length);
  }

  uint16(value: number): this {
    this.at = this.bytes.writeUInt16LE(Math.min(value, MAX_16), this.at);
    return this;
  }

  uint32(value: number): this {
    this.at = this.bytes.writeUInt32LE(Math.min(value, MAX_32), this.at);
    return this;
  }

  uint64(value: number): this {
    this.at = this.bytes.writeBigUInt64LE(BigInt(value), this.at);
    return this;
  }

  text(text: string): this {
    this.at += this.bytes.write(text, this.at);
    return this;
  }

  /** Leaves zeros. */
  skip(length: number): this {
    for (const end = this.at + length; this.at < end; ) this.bytes[this.at++] = 0;
    return this;
  }

  zip64(values: readonly number[]): this {
    if (values.length > 0) this.uint16(ZIP64_TAG).uint16(8 * values.length);
    for (const value of values) this.uint64(value);
    return this;
  }
}
