import * as fs from 'node:fs';
import { promisify, types } from 'node:util';
import { pathOf, showValue } from './arguments.js';
import { badFile, invalid, unsupported } from './messages.js';

/** A file or the same bytes in memory. */
export interface Source {
  readonly size: number;
  /** What `readInto` takes. */
  readonly handle: number | Uint8Array;
  /** For headers. The range lies within `size`. */
  read(position: number, length: number): Promise<Uint8Array>;
  close(): Promise<void>;
}

/** Holds most headers, so that telling the format and parsing it share one read. */
const HEAD_BYTES = 2 ** 17;

export const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer =>
  Buffer.from(buffer, byteOffset, length);

export async function openSource(input: unknown): Promise<Source> {
  const path = pathOf(input);
  if (path !== undefined) return openFile(path);
  if (types.isAnyArrayBuffer(input)) return viewSource(input, 0, input.byteLength);
  if (ArrayBuffer.isView(input))
    return viewSource(input.buffer, input.byteOffset, input.byteLength);
  throw invalid(`expected a path, a file URL or a file's bytes, not ${showValue(input)}`);
}

function viewSource(buffer: ArrayBufferLike, offset: number, size: number): Source {
  // A detached buffer has no bytes, and cannot be viewed.
  return bytesSource(size === 0 ? new Uint8Array() : new Uint8Array(buffer, offset, size));
}

export function bytesSource(bytes: Uint8Array): Source {
  return {
    size: bytes.length,
    handle: bytes,
    read: async (position, length) => bytes.subarray(position, position + length),
    close: async () => {},
  };
}

// A bare descriptor: each call on a FileHandle costs about twice as much.
async function openFile(path: string): Promise<Source> {
  // Without O_NONBLOCK, opening a pipe would hold one of libuv's threads until it had a writer.
  const fd = await promisify(fs.open)(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= promisify(fs.close)(fd);
    return closing;
  };
  try {
    const stats = await promisify(fs.fstat)(fd);
    if (!stats.isFile())
      throw unsupported('this is not a regular file; read it and pass the bytes');
    const head = await readRange(fd, 0, Math.min(stats.size, HEAD_BYTES));
    const read = async (position: number, length: number) =>
      position + length <= head.length
        ? head.subarray(position, position + length)
        : readRange(fd, position, length);
    return { size: stats.size, handle: fd, read, close };
  } catch (error) {
    await close();
    throw error;
  }
}

function readRange(fd: number, position: number, length: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  return new Promise((resolve, reject) => {
    const readFrom = (done: number): void => {
      fs.read(fd, bytes, done, length - done, position + done, (error, count) => {
        if (error) reject(error);
        else if (done + count === length) resolve(bytes);
        else if (count > 0) readFrom(done + count);
        else reject(badFile('the file shrank while it was read', 'load it again'));
      });
    };
    readFrom(0);
  });
}
