import { asBuffer, type Source } from './source.js';
import { isTurnOver, nextTurn } from './turns.js';

const LONGEST_READ = 2 ** 18;
/** Reading through a gap this short costs less than another call. */
const BRIDGED_BYTES = 2 ** 14;
const CONCURRENT_READS = 64;

/**
 * Shows `visit` the bytes at each of many ascending positions, which lie within the source: they
 * start at byte `at` of `bytes`. Neighbours share a read, and reads run side by side.
 */
export async function visitScattered(
  source: Source,
  positions: readonly number[],
  lengthOf: (index: number) => number,
  visit: (bytes: Buffer, at: number, index: number) => void,
): Promise<void> {
  const runs = groupNeighbours(positions, lengthOf);
  for (let done = 0; done < runs.length; done += CONCURRENT_READS) {
    const group = runs.slice(done, done + CONCURRENT_READS);
    const reads = group.map(({ start, end }) => source.read(start, end - start));
    // All must end before a failure is thrown, since the file is closed next.
    await Promise.allSettled(reads);
    for (const [nth, { first, last, start }] of group.entries()) {
      const bytes = asBuffer(await reads[nth]);
      for (let index = first; index <= last; index++) {
        visit(bytes, positions[index] - start, index);
        if (isTurnOver()) await nextTurn();
      }
    }
  }
}

interface Run {
  readonly first: number;
  last: number;
  readonly start: number;
  end: number;
}

function groupNeighbours(positions: readonly number[], lengthOf: (index: number) => number): Run[] {
  const runs: Run[] = [];
  positions.forEach((position, index) => {
    const run = runs.at(-1);
    const end = position + lengthOf(index);
    if (run && position - run.end <= BRIDGED_BYTES && end - run.start <= LONGEST_READ) {
      run.last = index;
      run.end = Math.max(run.end, end);
    } else runs.push({ first: index, last: index, start: position, end });
  });
  return runs;
}
