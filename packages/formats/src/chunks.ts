import type { ByteReader } from '@tensorferry/core';
import { badFile } from './messages.js';
import type { StreamReader } from './stored.js';

/** None of the chunks may be empty. */
export function readerOfChunks(chunks: AsyncGenerator<Uint8Array, void>): StreamReader {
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

export async function readExactly(reader: ByteReader, length: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  for (let done = 0; done < length; ) {
    const count = await reader.read(bytes.subarray(done));
    if (count === 0) throw badFile(`the data ends after ${done} of ${length} bytes`);
    done += count;
  }
  return bytes;
}
