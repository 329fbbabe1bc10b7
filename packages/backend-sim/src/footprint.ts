/** The bytes that one side of a copy touches. They lie from `start` up to `end`. */
export interface Footprint {
  readonly start: number;
  readonly end: number;
  /** Absent when every byte between is touched. */
  readonly pattern?: Pattern;
}

/** Runs of `width` bytes, repeated along each dimension at a positive step in bytes. */
interface Pattern {
  readonly width: number;
  readonly dims: readonly { readonly size: number; readonly step: number }[];
}

export function flat(start: number, nbytes: number): Footprint {
  return { start, end: start + nbytes };
}

export function rowsApart(rows: number, rowBytes: number, pitch: number): Footprint {
  const end = (rows - 1) * pitch + rowBytes;
  if (rows === 1 || pitch <= rowBytes) return flat(0, end);
  return { start: 0, end, pattern: { width: rowBytes, dims: [{ size: rows, step: pitch }] } };
}

/** The footprint of a view whose index [0, 0, ...] lies at byte 0. Strides count elements. */
export function strided(
  shape: readonly number[],
  strides: readonly number[],
  width: number,
): Footprint {
  let start = 0;
  let end = width;
  const dims = [];
  for (const [dim, size] of shape.entries()) {
    const step = strides[dim] * width;
    if (step < 0) start += step * (size - 1);
    else end += step * (size - 1);
    if (step !== 0) dims.push({ size, step: Math.abs(step) });
  }
  return { start, end, pattern: { width, dims } };
}

export function shifted({ start, end, pattern }: Footprint, offset: number): Footprint {
  return { start: start + offset, end: end + offset, pattern };
}

/** Exact: views that interleave without sharing a byte do not overlap. */
export function overlaps(a: Footprint, b: Footprint): boolean {
  if (a.end <= b.start || b.end <= a.start) return false;
  const left = runsOf(a);
  const right = runsOf(b);
  let i = 0;
  let j = 0;
  while (i < left.starts.length && j < right.starts.length) {
    if (left.starts[i] + left.width <= right.starts[j]) i++;
    else if (right.starts[j] + right.width <= left.starts[i]) j++;
    else return true;
  }
  return false;
}

/** Equal keys mean equal bytes. */
export function keyOf({ start, end, pattern }: Footprint): string {
  return `${start} ${end} ${pattern ? JSON.stringify(pattern) : ''}`;
}

function runsOf({ start, end, pattern }: Footprint): { starts: Float64Array; width: number } {
  const { width, dims } = pattern ?? { width: end - start, dims: [] };
  const starts = new Float64Array(dims.reduce((count, { size }) => count * size, 1));
  starts[0] = start;
  let filled = 1;
  for (const { size, step } of dims) {
    for (let i = filled; i < filled * size; i++) starts[i] = starts[i - filled] + step;
    filled *= size;
  }
  return { starts: starts.sort(), width };
}
