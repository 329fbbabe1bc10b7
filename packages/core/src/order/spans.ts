import { firstNotBefore } from '../search.js';

/** Past this many, neighbours are joined, which can only add waits. */
const MOST_SPANS = 2048;

interface Span {
  low: number;
  high: number;
  position: number;
}

/** For each byte of a block, the position on one stream of the latest work that touched it. */
export class Spans {
  /** The latest anywhere. */
  latest = 0;
  /** Sorted and disjoint. Undefined while `latest` stands for every byte. */
  #parts: Span[] | undefined = undefined;

  setAll(position: number): void {
    this.latest = position;
    this.#parts = undefined;
  }

  /** Positions never go back. */
  set(low: number, high: number, position: number): void {
    let parts = this.#parts ?? [{ low: 0, high: Infinity, position: this.latest }];
    if (parts.length >= MOST_SPANS) parts = joinPairs(parts);
    this.#parts = parts;
    this.latest = position;
    const from = indexOf(parts, low);
    const first = parts[from];
    if (first.low === low && first.high === high) {
      first.position = position;
      return;
    }
    const to = indexOf(parts, high - 1);
    const pieces = [
      { low: first.low, high: low, position: first.position },
      { low, high, position },
      { low: high, high: parts[to].high, position: parts[to].position },
    ];
    parts.splice(from, to - from + 1, ...pieces.filter((piece) => piece.low < piece.high));
  }

  latestIn(low: number, high: number): number {
    const parts = this.#parts;
    if (!parts) return this.latest;
    let latest = 0;
    for (let index = indexOf(parts, low); parts[index]?.low < high; index++) {
      latest = Math.max(latest, parts[index].position);
    }
    return latest;
  }
}

/** Of the span that holds a byte. */
function indexOf(parts: readonly Span[], byte: number): number {
  const at = firstNotBefore(parts, (part) => part.high <= byte);
  return Math.min(at, parts.length - 1);
}

function joinPairs(parts: readonly Span[]): Span[] {
  return Array.from({ length: Math.ceil(parts.length / 2) }, (_, pair) => {
    const [a, b = a] = parts.slice(2 * pair, 2 * pair + 2);
    return { low: a.low, high: b.high, position: Math.max(a.position, b.position) };
  });
}
