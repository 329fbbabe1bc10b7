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

/** Passes the usual options for less than `checkOptions` costs. */
export function hasOnlySizes(options: LaunchOptions): boolean {
  if (options?.grid === undefined || Object.getPrototypeOf(options) !== Object.prototype) {
    return false;
  }
  for (const key in options) {
    if (key !== 'grid' && key !== 'block' && key !== 'sharedBytes') return false;
  }
  return true;
}

const MAX_COUNT = 2 ** 31 - 1;

const isCount = (value: unknown, least: number): value is number =>
  Number.isInteger(value) && (value as number) >= least && (value as number) <= MAX_COUNT;

type Counts = [number, number, number];

export class Sizes implements LaunchSizes {
  readonly grid: Counts = [1, 1, 1];
  readonly block: Counts = [1, 1, 1];
  sharedBytes = 0;

  get isEmpty(): boolean {
    const { grid } = this;
    return grid[0] === 0 || grid[1] === 0 || grid[2] === 0;
  }

  set(operation: string, { grid, block, sharedBytes = 0 }: LaunchOptions): void {
    setCounts(operation, 'grid', this.grid, grid, 0);
    setCounts(operation, 'block', this.block, block, 1);
    if (!isCount(sharedBytes, 0)) {
      throw invalid(
        operation,
        `sharedBytes must be an integer from 0 to 2^31 - 1, not ${show(sharedBytes)}`,
      );
    }
    this.sharedBytes = sharedBytes;
  }
}

function setCounts(
  operation: string,
  name: string,
  counts: Counts,
  extent: Extent,
  least: number,
): void {
  if (isCount(extent, least)) {
    counts[0] = extent;
    counts[1] = counts[2] = 1;
    return;
  }
  const rank = Array.isArray(extent) && extent.length <= 3 ? extent.length : 0;
  for (let axis = 0; axis < 3; axis++) {
    const count = axis < rank ? (extent as number[])[axis] : 1;
    if (rank === 0 || !isCount(count, least)) {
      throw invalid(
        operation,
        `${name} must be one to three integers from ${least} to 2^31 - 1, not ${show(extent)}`,
      );
    }
    counts[axis] = count;
  }
}
