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

/** The queues for the ranges of one resource, sorted so that a call looks only at its neighbours. */
export class Queues {
  readonly #sorted: Queue[] = [];
  #longest = 0;

  get isEmpty(): boolean {
    return this.#sorted.length === 0;
  }

  overlapping({ low, high }: Range): Queue[] {
    const near = this.#sorted.slice(this.#indexOf(low - this.#longest, 0), this.#indexOf(high, 0));
    return near.filter((queue) => queue.high > low);
  }

  open({ low, high }: Range): Queue {
    const index = this.#indexOf(low, high);
    if (this.#sorted[index]?.low !== low || this.#sorted[index].high !== high) {
      this.#sorted.splice(index, 0, { low, high, writer: undefined, readers: new Set() });
      this.#longest = Math.max(this.#longest, high - low);
    }
    return this.#sorted[index];
  }

  leave(range: Range, operation: Operation): void {
    const queue = this.open(range);
    queue.readers.delete(operation);
    if (queue.writer === operation) queue.writer = undefined;
    if (!queue.writer && queue.readers.size === 0) {
      this.#sorted.splice(this.#indexOf(range.low, range.high), 1);
    }
  }

  /** Where such a range is, or would go. */
  #indexOf(low: number, high: number): number {
    let [from, to] = [0, this.#sorted.length];
    while (from < to) {
      const middle = (from + to) >>> 1;
      const queue = this.#sorted[middle];
      if ((queue.low - low || queue.high - high) < 0) from = middle + 1;
      else to = middle;
    }
    return from;
  }
}
