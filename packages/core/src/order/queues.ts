import { firstNotBefore } from '../search.js';
import type { Operation } from './operation.js';

export interface Range {
  readonly low: number;
  readonly high: number;
}

/** The unfinished operations on one range. */
export class Queue implements Range {
  readonly low: number;
  readonly high: number;
  writer: Operation | undefined = undefined;
  /** Those called since `writer`. Most queues have one at most, and a set costs more than all the rest. */
  #reader: Operation | undefined = undefined;
  #moreReaders: Set<Operation> | undefined = undefined;

  constructor({ low, high }: Range) {
    this.low = low;
    this.high = high;
  }

  get readers(): Operation[] {
    return [...(this.#reader ? [this.#reader] : []), ...(this.#moreReaders ?? [])];
  }

  get size(): number {
    return (this.writer ? 1 : 0) + (this.#reader ? 1 : 0) + (this.#moreReaders?.size ?? 0);
  }

  addReader(operation: Operation): void {
    this.#reader ??= operation;
    if (this.#reader === operation) return;
    this.#moreReaders ??= new Set();
    this.#moreReaders.add(operation);
  }

  /** One that follows the readers stands for them from now on. */
  replaceReaders(operation: Operation): void {
    this.#reader = operation;
    this.#moreReaders = undefined;
  }

  remove(operation: Operation): void {
    if (this.writer === operation) this.writer = undefined;
    if (this.#reader === operation) this.#reader = undefined;
    this.#moreReaders?.delete(operation);
  }
}

/** The queues for the ranges of one resource, kept so that a call looks only at its neighbours. */
export class Queues {
  /** Ranges of about one length share a shelf, so that a long one does not widen every search. */
  readonly #shelves: Shelf[] = [];
  #count = 0;

  get isEmpty(): boolean {
    return this.#count === 0;
  }

  overlapping({ low, high }: Range): Queue[] {
    const found: Queue[] = [];
    for (const { longest, sorted } of this.#shelves) {
      for (let at = indexOf(sorted, low - longest, 0); sorted[at]?.low < high; at++) {
        if (sorted[at].high > low) found.push(sorted[at]);
      }
    }
    return found;
  }

  open(range: Range): Queue {
    const { low, high } = range;
    const { sorted } = this.#shelfFor(range);
    const at = indexOf(sorted, low, high);
    if (sorted[at]?.low !== low || sorted[at].high !== high) {
      if (at === sorted.length) sorted.push(new Queue(range));
      else sorted.splice(at, 0, new Queue(range));
      this.#count++;
    }
    return sorted[at];
  }

  /** A writer follows all that it covers, and so stands for it from now on. */
  overwrite(range: Range, writer: Operation): void {
    for (const queue of this.overlapping(range)) {
      if (range.low <= queue.low && queue.high <= range.high) this.#close(queue);
    }
    this.open(range).writer = writer;
  }

  leave(range: Range, operation: Operation): void {
    const queue = this.open(range);
    queue.remove(operation);
    if (queue.size === 0) this.#close(queue);
  }

  #close(queue: Queue): void {
    const { sorted } = this.#shelfFor(queue);
    if (sorted.at(-1) === queue) sorted.pop();
    else sorted.splice(indexOf(sorted, queue.low, queue.high), 1);
    this.#count--;
  }

  #shelfFor({ low, high }: Range): Shelf {
    const longest =
      high - low > 2 ** 31 ? Infinity : 2 ** 32 / (1 << (Math.clz32(high - low) & 28));
    for (const shelf of this.#shelves) if (shelf.longest === longest) return shelf;
    const shelf = { longest, sorted: [] };
    this.#shelves.push(shelf);
    return shelf;
  }
}

interface Shelf {
  readonly longest: number;
  readonly sorted: Queue[];
}

/** Where such a range is, or would go. */
function indexOf(sorted: readonly Queue[], low: number, high: number): number {
  return firstNotBefore(sorted, (queue) => (queue.low - low || queue.high - high) < 0);
}
