import { pipeline } from 'node:stream/promises';
import { crc32, createInflateRaw, inflateRawSync } from 'node:zlib';
import { readExactly, readerOfChunks } from '../chunks.js';
import { roundUp } from '../format.js';
import { badFile, quote } from '../messages.js';
import { visitScattered } from '../scattered.js';
import { bytesSource, type Source } from '../source.js';
import type { StoredBytes, StreamReader } from '../stored.js';
import type { ZipMember } from './read.js';

const CHUNK_BYTES = 2 ** 18;
/** Up to this size, setting up a stream takes longer than inflating does. */
const SMALL_BYTES = 2 ** 16;
/** These bound what is inflated before `maxBytes` is checked. */
const MOST_UNPACKED_BYTES = 2 ** 28;
const MOST_UNPACKED_RATIO = 64;
const SMALLEST_ZLIB_CHUNK = 64;

/** A member's first `length` bytes, or all that it has. The caller bounds `length`. */
export async function readMember(
  source: Source,
  member: ZipMember,
  length: number,
): Promise<Uint8Array> {
  const wanted = Math.min(length, member.size);
  if (!member.deflated) return source.read(member.position, wanted);
  const inflater = inflateMember(source, member);
  try {
    return await readExactly(inflater, wanted);
  } finally {
    await inflater.close();
  }
}

/**
 * Says where `load` can find each member's data. Small deflated members are inflated now, side by
 * side in one buffer, so that they load in batches as stored ones do.
 */
export async function locateMembers(
  source: Source,
  members: readonly ZipMember[],
): Promise<(member: ZipMember) => StoredBytes> {
  const unpacked = await unpack(source, chooseSmall(source, members));
  return (member) => {
    const { position, size } = member;
    if (!member.deflated) return { source, position, nbytes: size };
    const open = () => inflateMember(source, member);
    return unpacked.get(member) ?? { source: { size, open }, position: 0, nbytes: size };
  };
}

function chooseSmall(source: Source, members: readonly ZipMember[]): ZipMember[] {
  let room = Math.min(MOST_UNPACKED_BYTES, MOST_UNPACKED_RATIO * source.size);
  const small = members.filter(({ deflated, size, sizeInFile }) => {
    if (!deflated || Math.max(size, sizeInFile) > SMALL_BYTES) return false;
    room -= roomFor(size);
    return room >= 0;
  });
  return small.sort((a, b) => a.position - b.position);
}

/** Keeps every member aligned for any dtype. */
const roomFor = (size: number) => roundUp(size, 16);

/** A damaged member is left out, and its stream says what is wrong if it is ever read. */
async function unpack(source: Source, members: readonly ZipMember[]) {
  const unpacked = new Map<ZipMember, StoredBytes>();
  const all = new Uint8Array(members.reduce((total, { size }) => total + roomFor(size), 0));
  const home = bytesSource(all);
  const positions = members.map(({ position }) => position);
  let end = 0;
  const lengthOf = (index: number) => members[index].sizeInFile;
  await visitScattered(source, positions, lengthOf, (bytes, at, index) => {
    const member = members[index];
    const data = inflateWhole(bytes.subarray(at, at + member.sizeInFile), member.size);
    if (data?.length !== member.size || crc32(data) !== member.crc32) return;
    all.set(data, end);
    unpacked.set(member, { source: home, position: end, nbytes: member.size });
    end += roomFor(member.size);
  });
  return unpacked;
}

function inflateWhole(deflated: Uint8Array, size: number): Uint8Array | undefined {
  try {
    // One byte to spare shows that the data has ended, with no second pass.
    const chunkSize = Math.max(SMALLEST_ZLIB_CHUNK, size + 1);
    return inflateRawSync(deflated, { chunkSize, maxOutputLength: size + 1 });
  } catch {
    return undefined;
  }
}

/** Streams a deflated member. It gives exactly `member.size` bytes with the right CRC, or throws. */
const inflateMember = (source: Source, member: ZipMember): StreamReader =>
  readerOfChunks(checkedChunks(source, member));

async function* checkedChunks(source: Source, member: ZipMember): AsyncGenerator<Uint8Array, void> {
  const damaged = (how: string) => badFile(`zip member ${quote(member.name)} ${how}`);
  const chunkSize = Math.max(SMALLEST_ZLIB_CHUNK, Math.min(member.size, CHUNK_BYTES));
  const inflate = createInflateRaw({ chunkSize });
  const feeding = pipeline(rawChunks(source, member), inflate);
  // Its failure also reaches the loop below.
  const fed = feeding.catch(() => {});
  let [size, sum] = [0, 0];
  try {
    for await (const chunk of inflate as AsyncIterable<Uint8Array>) {
      size += chunk.length;
      sum = crc32(chunk, sum);
      if (size > member.size) throw damaged(`inflates to more than its ${member.size} bytes`);
      // Before the last bytes are given, since a reader that has them all asks for no more.
      if (size === member.size && sum !== member.crc32) throw damaged('fails its checksum');
      yield chunk;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code?.startsWith('Z_') ? damaged(`does not inflate (${message})`) : error;
  } finally {
    await fed;
  }
  if (size < member.size) throw damaged(`ends after ${size} of its ${member.size} bytes`);
}

async function* rawChunks(source: Source, { position, sizeInFile }: ZipMember) {
  for (let done = 0; done < sizeInFile; done += CHUNK_BYTES) {
    yield await source.read(position + done, Math.min(CHUNK_BYTES, sizeInFile - done));
  }
}
