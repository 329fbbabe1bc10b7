// The CRC-32 of each entry that is written, and the headers that hold one, as a zip's do.
import { crc32 } from 'node:zlib';
import type { HostSpan } from '../contract/backend.js';
import { invalid } from '../errors.js';
import { BorrowedMemory } from '../memory/memory.js';
import { hostSpan } from '../memory/segments.js';
import { NEXT_TURN, type Steps, settled, Task, type Wait, waitForEach } from '../order/task.js';
import type { Medium } from './media.js';

/** Bytes that lie just before an entry's, and depend on them. */
export interface EntryHeader {
  readonly length: number;
  /** Called once, perhaps from inside a blocking call, so it must not use tensors. */
  bytes(crc32: number): Uint8Array;
}

/** An entry's bytes are [start, end) of the file. */
interface Sum {
  readonly start: number;
  readonly end: number;
  /** Until it is written. */
  header: EntryHeader | undefined;
  value: number;
}

const HEADERS_AT_ONCE = 64;
/** Summing this many takes well under a millisecond. */
const BYTES_PER_TURN = 2 ** 20;

export class Checksums {
  readonly #writer: Medium;
  readonly #sums: Sum[] = [];
  #chain: Chain | undefined;

  constructor(writer: Medium) {
    this.#writer = writer;
  }

  get values(): number[] {
    return this.#sums.map(({ value }) => value);
  }

  /** Returns the medium for the next entry, which has no gaps of its own if it is `dense`. */
  add(start: number, end: number, dense: boolean, header: EntryHeader | undefined): Medium {
    const sum = { start, end, header, value: 0 };
    const follows = dense && this.#sums.at(-1)?.end === start - (header?.length ?? 0);
    const chain = (follows && this.#chain) || new Chain(this.#writer);
    chain.sums.push(sum);
    this.#sums.push(sum);
    this.#chain = dense ? chain : undefined;
    return chain;
  }

  /** Writes the headers that did not travel between two entries. */
  *writeHeaders(): Steps {
    const left = this.#sums.filter(({ header }) => header?.length);
    for (let first = 0; first < left.length; first += HEADERS_AT_ONCE) {
      const group = left.slice(first, first + HEADERS_AT_ONCE);
      const headers = group.map(takeHeader);
      const { buffer, byteOffset, length } = Buffer.concat(headers);
      const memory = new BorrowedMemory(buffer, byteOffset, length);
      const writes: Wait[] = [];
      memory.hold();
      try {
        let { address } = memory;
        for (const [at, { length }] of headers.entries()) {
          writes.push(this.#writer.move(group[at].start - length, hostSpan(address, length)));
          address += length;
        }
        for (const write of writes) yield write;
      } finally {
        for (const write of writes) yield* settled(write);
        memory.release();
      }
    }
  }
}

/** Writes entries that only their headers keep apart, so that one wire may carry several. */
class Chain implements Medium {
  readonly sums: Sum[] = [];
  readonly sequential = true;
  readonly onThisThread = true;
  readonly fillsGaps = true;
  readonly promiseOnly: boolean;
  readonly #writer: Medium;
  #current = 0;
  #summing: Wait;

  constructor(writer: Medium) {
    this.#writer = writer;
    this.promiseOnly = writer.promiseOnly === true;
  }

  move(position: number, wire: HostSpan): Wait {
    const { sums } = this;
    const [bytes, end] = [wire.bytes(), position + wire.nbytes];
    while (sums[this.#current].end <= position) this.#current++;
    const first = sums[this.#current];
    if (end <= first.end) {
      const writing = this.#writer.move(position, wire);
      this.#summing = new Task(sumInTurns(first, bytes, this.#summing));
      return new Task(waitForEach([this.#summing, writing]));
    }
    for (let at = this.#current; at < sums.length && sums[at].start < end; at++) {
      const sum = sums[at];
      const start = sum.start - position;
      if (sum.end > sum.start) sum.value = crc32(bytes.subarray(start, sum.end - position));
      if (sum === first || !sum.header) continue;
      const header = takeHeader(sum);
      bytes.set(header, start - header.length);
    }
    return this.#writer.move(position, wire);
  }
}

function* sumInTurns(sum: Sum, bytes: Uint8Array, earlier: Wait): Steps {
  yield earlier;
  for (let at = 0; at < bytes.length; at += BYTES_PER_TURN) {
    if (bytes.length > BYTES_PER_TURN) yield NEXT_TURN;
    sum.value = crc32(bytes.subarray(at, at + BYTES_PER_TURN), sum.value);
  }
}

function takeHeader(sum: Sum): Uint8Array {
  const header = sum.header as EntryHeader;
  const bytes = header.bytes(sum.value);
  sum.header = undefined;
  if (bytes.length === header.length) return bytes;
  throw invalid('writeFrom', `a header of ${header.length} bytes gave ${bytes.length}`);
}
