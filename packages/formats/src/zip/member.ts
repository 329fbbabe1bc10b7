import { pipeline } from 'node:stream/promises';
import { crc32, createInflateRaw } from 'node:zlib';
import type { ByteReader } from '@tensorferry/core';
import { badFile, quote } from '../messages.js';
import type { Source } from '../source.js';
import type { ZipMember } from './read.js';

export interface Inflater extends ByteReader {
  close(): Promise<void>;
}

const CHUNK_BYTES = 2 ** 18;

/** A member's first `length` bytes, or all that it has. The caller bounds `length`. */
export async function readMember(
  source: Source,
  member: ZipMember,
  length: number,
): Promise<Uint8Array> {
  const wanted = Math.min(length, member.size);
  if (!member.deflated) return source.read(member.position, wanted);
  const bytes = new Uint8Array(wanted);
  const inflater = inflateMember(source, member);
  try {
    for (let done = 0; done < wanted; ) done += await inflater.read(bytes.subarray(done));
    return bytes;
  } finally {
    await inflater.close();
  }
}

/** Streams a deflated member. It gives exactly `member.size` bytes with the right CRC, or throws. */
export function inflateMember(source: Source, member: ZipMember): Inflater {
  const chunks = checkedChunks(source, member);
  let rest: Uint8Array = new Uint8Array();
  return {
    async read(into) {
      if (rest.length === 0) rest = (await chunks.next()).value ?? rest;
      const count = Math.min(into.length, rest.length);
      into.set(rest.subarray(0, count));
      rest = rest.subarray(count);
      return count;
    },
    async close() {
      await chunks.return();
    },
  };
}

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
