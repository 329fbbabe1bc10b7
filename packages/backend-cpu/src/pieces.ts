// How a job is cut into pieces for the threads.
import type { Native } from './native.js';

export const KiB = 2 ** 10;
export const MiB = 2 ** 20;
export const HUGE_PAGE = 2 * MiB;

/** What one core reads plus writes in a nanosecond, roughly, from memory. */
export const BYTES_PER_NS = 20;
/** Handing shorter work to other threads would take about as long as doing it. */
export const INLINE_NS = 40_000;
/** A piece is long enough to be worth claiming, and short enough that other jobs get a turn. */
const SHORTEST_PIECE_NS = 10_000;
const LONGEST_PIECE_NS = 50_000;
const PIECES_PER_THREAD = 2;

/** How many of a job's `units` make a piece. */
export function grainFor(native: Native, units: number, totalNs: number): number {
  const share = totalNs / (native.threads * PIECES_PER_THREAD);
  const pieceNs = Math.min(Math.max(share, SHORTEST_PIECE_NS), LONGEST_PIECE_NS);
  const pieces = Math.max(Math.ceil(totalNs / pieceNs), 2);
  // One piece over would keep all the other threads waiting for it.
  const even = pieces < native.threads ? pieces : pieces - (pieces % native.threads);
  return Math.ceil(units / even);
}

/**
 * Whether a destination has yet to be given its pages. Threads that fault on one huge page each
 * clear a page of their own, and all but one throw theirs away, so its pieces are whole pages.
 */
export function isFresh(native: Native, address: number, nbytes: number): boolean {
  return nbytes >= HUGE_PAGE && !native.isResident(address + nbytes - HUGE_PAGE / 2);
}
