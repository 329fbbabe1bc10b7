import type { Source } from './source.js';

const LONGEST_READ = 2 ** 18;
/** Reading through a gap this short costs less than another call. */
const BRIDGED_BYTES = 2 ** 14;
const CONCURRENT_READS = 16;

/**
 * Shows `visit` the `length` bytes at each of many ascending positions, which lie within the
 * source. Neighbours share a read, and reads run side by side.
 */
export async function visitScattered(
  source: Source,
  positions: readonly number[],
  length: number,
  visit: (bytes: DataView, index: number) => void,
): Promise<void> {
  const readRun = async ({ first, last }: Run) => {
    const start = positions[first];
    const { buffer, byteOffset } = await source.read(start, positions[last] + length - start);
    for (let index = first; index <= last; index++) {
      visit(new DataView(buffer, byteOffset + positions[index] - start, length), index);
    }
  };
  const runs = groupNeighbours(positions);
  for (let done = 0; done < runs.length; done += CONCURRENT_READS) {
    await Promise.all(runs.slice(done, done + CONCURRENT_READS).map(readRun));
  }
}

interface Run {
  readonly first: number;
  last: number;
}

function groupNeighbours(positions: readonly number[]): Run[] {
  const runs: Run[] = [];
  for (const [index, position] of positions.entries()) {
    const run = runs.at(-1);
    const near = run && position - positions[run.last] <= BRIDGED_BYTES;
    if (near && position - positions[run.first] <= LONGEST_READ) run.last = index;
    else runs.push({ first: index, last: index });
  }
  return runs;
}
