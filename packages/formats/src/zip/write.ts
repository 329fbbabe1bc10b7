// Lays out a zip of stored members. Zip libraries write one stream from front to back; here every
// member's place is known first, so that its data can go straight from a device to the file.
import { type Frame, roundUp } from '../format.js';
import { invalid, quote } from '../messages.js';
import { LOCAL_HEADER_BYTES, LOCAL_SIGNATURE, STORED } from './spec.js';

export interface PlannedMember {
  readonly name: string;
  readonly size: number;
}

export interface ZipLayout {
  /** Where each member's data goes: a multiple of 64. */
  readonly positions: readonly number[];
  /** All of the file but the members' data, given the CRC-32 of each. */
  frame(crcs: readonly number[]): Frame[];
}

interface Placed {
  readonly name: Buffer;
  readonly size: number;
  readonly header: number;
  readonly position: number;
}

/** Little-endian numbers with their widths in bytes, or bytes as they are. */
type Field = readonly [width: 2 | 4 | 8, value: number] | Uint8Array;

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

export function layOutZip(members: readonly PlannedMember[]): ZipLayout {
  let end = 0;
  const placed = members.map(({ name: text, size }): Placed => {
    const [name, header] = [encodeName(text), end];
    const least = header + LOCAL_HEADER_BYTES + name.length + localZip64(size).length + TAG_BYTES;
    const position = roundUp(least, ALIGNMENT);
    end = position + size;
    return { name, size, header, position };
  });
  if (!Number.isSafeInteger(end)) throw invalid('the tensors exceed 2^53 - 1 bytes; save fewer');
  const frame = (crcs: readonly number[]): Frame[] => {
    const headers = placed.map((member, index) => ({
      position: member.header,
      bytes: localHeader(member, crcs[index]),
    }));
    const directory = Buffer.concat(placed.map((member, index) => listing(member, crcs[index])));
    const ending = endRecords(placed.length, end, directory.length);
    return [...headers, { position: end, bytes: Buffer.concat([directory, ending]) }];
  };
  return { positions: placed.map(({ position }) => position), frame };
}

function encodeName(name: string): Buffer {
  const bytes = Buffer.from(name);
  if (bytes.length <= MAX_16 && !/[\0\p{Surrogate}]/u.test(name)) return bytes;
  throw invalid(`a zip cannot hold the name ${quote(name)}; use valid text, under 64 KiB, no NUL`);
}

function localHeader(member: Placed, crc: number): Uint8Array {
  const { name, size, header, position } = member;
  const extra = position - header - LOCAL_HEADER_BYTES - name.length;
  const zip64 = localZip64(size);
  const padding = extraField(PADDING_TAG, new Uint8Array(extra - zip64.length - TAG_BYTES));
  return pack([4, LOCAL_SIGNATURE], ...sharedFields(member, crc, extra), name, zip64, padding);
}

function listing(member: Placed, crc: number): Uint8Array {
  const { name, size, header } = member;
  const zip64 = zip64Field([size, size, header]);
  const commentDiskAndAttributes = new Uint8Array(10);
  return pack(
    [4, 0x02014b50],
    [2, ZIP64_VERSION],
    ...sharedFields(member, crc, zip64.length),
    commentDiskAndAttributes,
    [4, Math.min(header, MAX_32)],
    name,
    zip64,
  );
}

const sharedFields = ({ name, size }: Placed, crc: number, extraBytes: number): Field[] => [
  [2, ZIP64_VERSION],
  [2, UTF8_FLAG],
  [2, STORED],
  [4, EPOCH << 16],
  [4, crc],
  [4, Math.min(size, MAX_32)],
  [4, Math.min(size, MAX_32)],
  [2, name.length],
  [2, extraBytes],
];

function endRecords(count: number, position: number, size: number): Uint8Array {
  const disks = (width: 2 | 4): Field => new Uint8Array(2 * width);
  const zip64End = pack(
    [4, 0x06064b50],
    [8, 44],
    [2, ZIP64_VERSION],
    [2, ZIP64_VERSION],
    disks(4),
    ...[count, count, size, position].map((value): Field => [8, value]),
  );
  const locator = pack([4, 0x07064b50], [4, 0], [8, position + size], [4, 1]);
  const end = pack(
    [4, 0x06054b50],
    disks(2),
    ...[count, count].map((value): Field => [2, Math.min(value, MAX_16)]),
    ...[size, position].map((value): Field => [4, Math.min(value, MAX_32)]),
    [2, 0],
  );
  // NumPy knows an empty archive by its starting with the plain record.
  return count === 0 ? end : pack(zip64End, locator, end);
}

const localZip64 = (size: number) => zip64Field([size, size]);

/** Holds those of the values that their 32-bit fields cannot. */
function zip64Field(values: readonly number[]): Uint8Array {
  const large = values.filter((value) => value >= MAX_32).map((value): Field => [8, value]);
  return large.length === 0 ? pack() : extraField(ZIP64_TAG, pack(...large));
}

const extraField = (tag: number, data: Uint8Array) => pack([2, tag], [2, data.length], data);

function pack(...fields: Field[]): Uint8Array {
  const widthOf = (field: Field) => (field instanceof Uint8Array ? field.length : field[0]);
  const bytes = Buffer.allocUnsafe(fields.reduce((sum, field) => sum + widthOf(field), 0));
  let at = 0;
  for (const field of fields) {
    if (field instanceof Uint8Array) bytes.set(field, at);
    else if (field[0] === 8) bytes.writeBigUInt64LE(BigInt(field[1]), at);
    else bytes.writeUIntLE(field[1], at, field[0]);
    at += widthOf(field);
  }
  return bytes;
}
