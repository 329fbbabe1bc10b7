import type { Operation } from './operation.js';

export interface Range {
  readonly low: number;
  readonly high: number;
}

/** The unfinished operations on one range. */
export interface Queue extends Range {
  writer: Operation | undefined;
  /** Those called since `writer`. */
  readonly readers: Set<Operation>;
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
      sorted.splice(at, 0, { low, high, writer: undefined, readers: new Set() });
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
    queue.readers.delete(operation);
    if (queue.writer === operation) queue.writer = undefined;
    if (!queue.writer && queue.readers.size === 0) this.#close(queue);
  }

  #close(queue: Queue): void {
    const { sorted } = this.#shelfFor(queue);
    sorted.splice(indexOf(sorted, queue.low, queue.high), 1);
    this.#count--;
  }

  #shelfFor({ low, high }: Range): Shelf {
    let longest = 1;
    while (longest < high - low) longest *= 16;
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
  let [from, to] = [0, sorted.length];
  while (from < to) {
    const middle = (from + to) >>> 1;
    const queue = sorted[middle];
    if ((queue.low - low || queue.high - high) < 0) from = middle + 1;
    else to = middle;
  }
  return from;
}
