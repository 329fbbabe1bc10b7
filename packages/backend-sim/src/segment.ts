import { AccessLog } from './access-log.js';
import { viewOf } from './reference-copy.js';

/** A multiple of every element's width, so an aligned element lies within one page. */
export const PAGE_BYTES = 16384;

interface Page {
  readonly bytes: Uint8Array;
  readonly view: DataView;
}

const pageOf = (bytes: Uint8Array): Page => ({ bytes, view: viewOf(bytes) });

const FRESH = pageOf(new Uint8Array(PAGE_BYTES).fill(0xcd));
const FREED = pageOf(new Uint8Array(PAGE_BYTES).fill(0xdd));
/** Takes the writes to freed memory. */
const DISCARDED = pageOf(new Uint8Array(PAGE_BYTES));

/** Device memory. A page exists once it is written; the rest reads as poison. */
export class SimSegment {
  readonly log = new AccessLog();
  #pages: Map<number, Page> | undefined = new Map();

  constructor(
    readonly device: number,
    readonly nbytes: number,
    readonly name: string,
  ) {}

  get freed(): boolean {
    return this.#pages === undefined;
  }

  free(): void {
    this.#pages = undefined;
  }

  /** The page that holds byte `offset`, for reading only. */
  readable(offset: number): Page {
    if (!this.#pages) return FREED;
    return this.#pages.get(Math.floor(offset / PAGE_BYTES)) ?? FRESH;
  }

  writable(offset: number): Page {
    if (!this.#pages) return DISCARDED;
    let page = this.readable(offset);
    if (page === FRESH) {
      page = pageOf(FRESH.bytes.slice());
      this.#pages.set(Math.floor(offset / PAGE_BYTES), page);
    }
    return page;
  }

  read(offset: number, into: Uint8Array): void {
    forEachPiece(offset, into.length, (done, from, to) => {
      into.set(this.readable(offset + done).bytes.subarray(from, to), done);
    });
  }

  /** Hands `produce` each piece of the range to fill in, with the count of bytes before it. */
  write(offset: number, nbytes: number, produce: (piece: Uint8Array, done: number) => void): void {
    forEachPiece(offset, nbytes, (done, from, to) => {
      produce(this.writable(offset + done).bytes.subarray(from, to), done);
    });
  }
}

/** Cuts a range at the page boundaries. `from` and `to` are offsets within the page. */
function forEachPiece(
  offset: number,
  nbytes: number,
  visit: (done: number, from: number, to: number) => void,
): void {
  for (let done = 0; done < nbytes; ) {
    const from = (offset + done) % PAGE_BYTES;
    const to = Math.min(PAGE_BYTES, from + nbytes - done);
    visit(done, from, to);
    done += to - from;
  }
}
