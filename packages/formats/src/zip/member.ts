import { pipeline } from 'node:stream/promises';
import { crc32, createInflateRaw } from 'node:zlib';
import { readExactly, readerOfChunks } from '../chunks.js';
import { badFile, quote } from '../messages.js';
import type { Source } from '../source.js';
import type { StoredBytes, StreamReader } from '../stored.js';
import type { ZipMember } from './read.js';

const CHUNK_BYTES = 2 ** 18;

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

/** A member's data, where `load` can find it. */
export function storageOf(source: Source, member: ZipMember): StoredBytes {
  const { position, size } = member;
  if (!member.deflated) return { source, position, nbytes: size };
  return { source: { size, open: () => inflateMember(source, member) }, position: 0, nbytes: size };
}

/** Streams a deflated member. It gives exactly `member.size` bytes with the right CRC, or throws. */
const inflateMember = (source: Source, member: ZipMember): StreamReader =>
  readerOfChunks(checkedChunks(source, member));

async function* checkedChunks(source: Source, member: ZipMember): AsyncGenerator<Uint8Array, void> {
  const damaged = (how: string) => badFile(`zip member ${quote(member.name)} ${how}`);
  const chunkSize = Math.max(64, Math.min(member.size, CHUNK_BYTES));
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
