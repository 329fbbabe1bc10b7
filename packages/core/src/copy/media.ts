// What a file end reads from or writes to: a descriptor, bytes or a stream, with any transformation.
import type { HostSpan } from '../contract/backend.js';
import type { FileRead } from '../contract/host.js';
import { FerryError, invalid } from '../errors.js';
import { PromiseOnly, type Steps, Task, type Wait } from '../order/task.js';
import { host } from '../runtime/container.js';

interface ByteStream {
  /** The descriptor whose own position it works at, if any. A regular file is then used directly. */
  readonly fd?: number;
}

/** A sequential source, such as a pipe or an inflater. */
export interface ByteReader extends ByteStream {
  /** Fills some of `into`, and resolves to how much: 0 at the end. */
  read(into: Uint8Array): Promise<number>;
}

export interface ByteWriter extends ByteStream {
  /** The next piece comes once this resolves. The bytes are the writer's to keep. */
  write(bytes: Uint8Array): Promise<void>;
  /** It never uses the bytes once its write has settled, so they need not be copied for it. */
  readonly borrows?: boolean;
}

/** Moves bytes one way, between a position and host memory. */
export interface Medium {
  move(position: number, wire: HostSpan): Wait;
  /** Positions must ascend from one call to the next. */
  readonly sequential?: boolean;
  /** It runs the user's code, which no blocking call may wait for. */
  readonly promiseOnly?: boolean;
  /** It passes over the bytes on the JavaScript thread, so pieces must be small. */
  readonly onThisThread?: boolean;
  /** It knows what belongs between its entries, and puts that into a wire that spans several. */
  readonly fillsGaps?: boolean;
}

/** Where a call's entries lie, and how many of those bytes they take. */
export interface Range {
  readonly start: number;
  readonly end: number;
  readonly used: number;
}

export function fileReader(fd: number, { start, end, used }: Range): Medium {
  let read: FileRead | undefined;
  return {
    move(position, { address, nbytes }) {
      if (2 * used < end - start) return host().readFile(fd, position, address, nbytes);
      read ??= host().planReads(fd, start, end - start);
      return read(position, address, nbytes);
    },
  };
}

export const fileWriter = (fd: number): Medium => ({
  move: (position, { address, nbytes }) => host().writeFile(fd, position, address, nbytes),
});

/** A stream's next `nbytes` as a range of its file, where many threads can work, if it has one. */
function inFile(
  { fd }: ByteStream,
  nbytes: number,
  open: (fd: number, origin: number) => Medium,
): Medium | undefined {
  if (fd === undefined || host().advance(fd, 0) < 0) return undefined;
  let origin = 0;
  let file: Medium | undefined;
  return {
    move(position, wire) {
      // Not before now: earlier calls may have been using the descriptor, and this one may be refused.
      if (!file) {
        origin = host().advance(fd, nbytes);
        if (origin < 0) throw invalid(`descriptor ${fd}`, `it cannot move on by ${nbytes} bytes`);
        file = open(fd, origin);
      }
      return file.move(origin + position, wire);
    },
  };
}

export const memoryReader = (start: number): Medium => ({
  move: (position, { address, nbytes }) =>
    host().copyBytes(address, start + position, nbytes, false),
});

/**
 * Runs `step` for one piece after another. Once one has failed, so do the rest. Unless it borrows, a
 * stream is given arrays of its own and not the wire, which it could keep past the transfer.
 */
function inSequence(step: (position: number, wire: HostSpan) => Promise<void>): Medium {
  let last = Promise.resolve();
  const move = (position: number, wire: HostSpan) => {
    last = last.then(() => step(position, wire));
    return new PromiseOnly('a stream', last);
  };
  return { move, sequential: true, promiseOnly: true, onThisThread: true };
}

const READ_BYTES = 2 ** 20;

/** Positions count from where the stream is now. Bytes between entries are skipped. */
export const streamReader = (reader: ByteReader, { start, end, used }: Range): Medium =>
  inFile(reader, end, (fd, at) => fileReader(fd, { start: at + start, end: at + end, used })) ??
  readingInOrder(reader, end);

export const streamWriter = (writer: ByteWriter, { end }: Range): Medium =>
  inFile(writer, end, fileWriter) ?? writingInOrder(writer);

function readingInOrder(reader: ByteReader, last: number): Medium {
  const buffer = new Uint8Array(Math.min(last, READ_BYTES));
  let reached = 0;
  const readUpTo = async (end: number) => {
    const into = buffer.subarray(0, Math.min(end - reached, buffer.length));
    const count = await reader.read(into);
    if (!(count > 0)) {
      const problem = `the data ends after ${reached} bytes, inside a tensor`;
      throw new FerryError('BAD_FILE', `readInto: ${problem}; it may be cut short`);
    }
    const bytes = into.subarray(0, count);
    reached += bytes.length;
    return bytes;
  };
  return inSequence(async (position, wire) => {
    if (position < reached) throw outOfOrder('readInto', position, reached);
    while (reached < position) await readUpTo(position);
    const target = wire.bytes();
    while (reached < position + wire.nbytes) {
      const offset = reached - position;
      target.set(await readUpTo(position + wire.nbytes), offset);
    }
  });
}

function writingInOrder(writer: ByteWriter): Medium {
  let reached = 0;
  return inSequence(async (position, wire) => {
    if (position !== reached) throw outOfOrder('writeFrom', position, reached);
    await writer.write(writer.borrows ? wire.bytes() : Buffer.copyBytesFrom(wire.bytes()));
    reached += wire.nbytes;
  });
}

const outOfOrder = (operation: string, position: number, reached: number): FerryError =>
  invalid(
    operation,
    `a stream cannot go from byte ${reached} to ${position}; list whole entries in order`,
  );

const SWAPS = { 2: 'swap16', 4: 'swap32', 8: 'swap64' } as const;

/** Reverses the bytes of each number that `reader` brings. */
export function swapping(reader: Medium, width: keyof typeof SWAPS): Medium {
  function* readAndSwap(position: number, wire: HostSpan): Steps {
    yield reader.move(position, wire);
    const { buffer, byteOffset } = wire.bytes();
    Buffer.from(buffer, byteOffset, wire.nbytes)[SWAPS[width]]();
  }
  return {
    ...reader,
    onThisThread: true,
    move: (position, wire) => new Task(readAndSwap(position, wire)),
  };
}
