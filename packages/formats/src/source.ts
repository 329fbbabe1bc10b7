import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { types } from 'node:util';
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

async function openFile(path: string): Promise<Source> {
  // Without O_NONBLOCK, opening a pipe would hold one of libuv's threads until it had a writer.
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile())
      throw unsupported('this is not a regular file; read it and pass the bytes');
    return {
      size: stats.size,
      handle: file.fd,
      read: (position, length) => readRange(file, position, length),
      close: () => file.close(),
    };
  } catch (error) {
    await file.close();
    throw error;
  }
}

async function readRange(file: FileHandle, position: number, length: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  for (let done = 0; done < length; ) {
    const { bytesRead } = await file.read(bytes, done, length - done, position + done);
    if (bytesRead === 0) throw badFile('the file shrank while it was read', 'load it again');
    done += bytesRead;
  }
  return bytes;
}
