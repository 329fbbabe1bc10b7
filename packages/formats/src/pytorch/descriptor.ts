// Reads and writes at a descriptor's own position, be it a file, a pipe or a socket.
import { read, write } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { ByteReader, ByteWriter } from '@tensorferry/core';

/** Node refuses a call for 2 GiB or more. */
const LONGEST_CALL = 2 ** 30;
const RETRY_MS = 1;

export const readerOf = (fd: number, signal: AbortSignal | undefined): ByteReader => ({
  fd,
  async read(into) {
    const length = Math.min(into.length, LONGEST_CALL);
    return (await whenReady(() => promisify(read)(fd, into, 0, length, null), signal)).bytesRead;
  },
});

export const writerOf = (fd: number, signal: AbortSignal | undefined): ByteWriter => ({
  fd,
  borrows: true,
  async write(bytes) {
    for (let done = 0; done < bytes.length; ) {
      const part = bytes.subarray(done, done + LONGEST_CALL);
      done += (await whenReady(() => promisify(write)(fd, part), signal)).bytesWritten;
    }
  },
});

/** Node cannot watch a descriptor without taking it over, so a non-blocking one is polled. */
async function whenReady<Result>(call: () => Promise<Result>, signal: AbortSignal | undefined) {
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
    }
    await setTimeout(RETRY_MS);
  }
}
