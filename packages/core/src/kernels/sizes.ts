import type { LaunchSizes } from '../contract/kernels.js';
import { invalid, show } from '../errors.js';

/** Counts along x, y and z. Those that are left out are 1. */
export type Extent = number | readonly number[];

export interface LaunchOptions {
  /** Blocks. With none, nothing runs. */
  grid: Extent;
  /** Threads in each block. */
  block: Extent;
  /** The size of the kernel's `extern __shared__` array. */
  sharedBytes?: number | undefined;
}

const MAX_COUNT = 2 ** 31 - 1;

const isCount = (value: unknown, least: number): value is number =>
  Number.isInteger(value) && (value as number) >= least && (value as number) <= MAX_COUNT;

/** Undefined for a grid with no blocks. */
export function sizesOf(operation: string, options: LaunchOptions): LaunchSizes | undefined {
  const grid = extentOf(operation, 'grid', options.grid, 0);
  const block = extentOf(operation, 'block', options.block, 1);
  const { sharedBytes = 0 } = options;
  if (!isCount(sharedBytes, 0)) {
    throw invalid(
      operation,
      `sharedBytes must be an integer from 0 to 2^31 - 1, not ${show(sharedBytes)}`,
    );
  }
  return grid[0] && grid[1] && grid[2] ? { grid, block, sharedBytes } : undefined;
}

function extentOf(
  operation: string,
  name: string,
  extent: Extent,
  least: number,
): LaunchSizes['grid'] {
  if (isCount(extent, least)) return [extent, 1, 1];
  if (Array.isArray(extent) && extent.length <= 3) {
    const [x, y = 1, z = 1] = extent;
    if (isCount(x, least) && isCount(y, least) && isCount(z, least)) return [x, y, z];
  }
  throw invalid(
    operation,
    `${name} must be one to three integers from ${least} to 2^31 - 1, not ${show(extent)}`,
  );
}
