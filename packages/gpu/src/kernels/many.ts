// Launches kernels/many.cu.
import type { RowCopy } from '@tensorferry/core';
import { type Launcher, PACK_BYTES, THREADS } from './launcher.js';
import { alignmentOf } from './layout.js';
import { outgoing, setField } from './struct.js';

// These mirror the kernel.
const MAX_COPIES = 95;
const UNITS_PER_BLOCK = 4 * THREADS;
const WORDS_PER_COPY = 10;

/** Queues the copies, whose segments are addresses, in one launch for each `MAX_COPIES`. */
export function copyMany<Stream>(
  launcher: Launcher<Stream>,
  copies: readonly RowCopy<number>[],
  stream: Stream,
): void {
  const kernel = launcher.kernel('many_rows');
  for (let done = 0; done < copies.length; done += MAX_COPIES) {
    const count = Math.min(copies.length - done, MAX_COPIES);
    let blocks = 0;
    for (let i = 0; i < count; i++) blocks += describe(copies[done + i], i, blocks);
    outgoing[MAX_COPIES * WORDS_PER_COPY] = count;
    kernel(stream, blocks, THREADS);
  }
}

export function copyOne<Stream>(
  launcher: Launcher<Stream>,
  copy: RowCopy<number>,
  stream: Stream,
): void {
  launcher.kernel('many_of_one')(stream, describe(copy, 0, 0), THREADS);
}

/** Writes one `RowCopy` of the kernel, and returns how many blocks it takes. */
function describe(copy: RowCopy<number>, index: number, firstBlock: number): number {
  const { rows, rowBytes, dstPitch, srcPitch } = copy;
  const dst = copy.dst.segment + copy.dst.offset;
  const src = copy.src.segment + copy.src.offset;
  const pitches = rows > 1 ? dstPitch | srcPitch : 0;
  const unitBytes = alignmentOf(dst | src | rowBytes | pitches, PACK_BYTES);
  const unitsPerRow = rowBytes / unitBytes;
  const at = index * WORDS_PER_COPY;
  setField(at / 2, dst);
  setField(at / 2 + 1, src);
  outgoing[at + 4] = firstBlock;
  outgoing[at + 5] = unitBytes;
  outgoing[at + 6] = rows * unitsPerRow;
  outgoing[at + 7] = unitsPerRow;
  outgoing[at + 8] = dstPitch;
  outgoing[at + 9] = srcPitch;
  return Math.ceil((rows * unitsPerRow) / UNITS_PER_BLOCK);
}
