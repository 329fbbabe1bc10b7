// Sees a copy as a stack of matrices to transpose. See kernels/transpose.cuh.
import { SECTOR_BYTES } from './launcher.js';
import { type Axis, alignmentOf, type Layout } from './layout.js';

// These mirror the kernel, whose grid has three axes for a matrix.
export const MAX_MERGED_AXES = 6;
const MAX_STACK_AXES = 8 - 3;

/** An axis that could join either side goes to the columns until they are this many times longer. */
const COLUMN_BIAS = 4;
/** With fewer rows, too little of each sector is read. */
const MIN_ROWS = { count: 4, nbytes: 20 };

export interface Matrix {
  /** Together contiguous in the destination, innermost first. */
  readonly columnAxes: readonly Axis[];
  /** Together contiguous in the source, if flips are ignored, innermost first. */
  readonly rowAxes: readonly Axis[];
  readonly stackAxes: readonly Axis[];
  readonly columns: number;
  readonly rows: number;
  /** The most elements that a row can have before its first whole sector. */
  readonly overlap: number;
}

export function findMatrix({ axes, operation, dstPhase }: Layout): Matrix | undefined {
  const { dstWidth, srcWidth } = operation;
  const columnAxes: Axis[] = [];
  const rowAxes: Axis[] = [];
  const stackAxes = [...axes];
  let columns = 1;
  let rows = 1;
  for (;;) {
    const column = stackAxes.find(
      ({ dst }) => dst === columns && columnAxes.length < MAX_MERGED_AXES,
    );
    const row = stackAxes.find(
      ({ src }) => Math.abs(src) === rows && rowAxes.length < MAX_MERGED_AXES,
    );
    const rowsAreShort =
      rows === 1 || (columns > 1 && rows * srcWidth * COLUMN_BIAS < columns * dstWidth);
    if (row && (rowsAreShort || !column)) {
      rowAxes.push(...stackAxes.splice(stackAxes.indexOf(row), 1));
      rows *= row.size;
    } else if (column) {
      columnAxes.push(...stackAxes.splice(stackAxes.indexOf(column), 1));
      columns *= column.size;
    } else {
      break;
    }
  }
  if (rows < MIN_ROWS.count || rows * srcWidth < MIN_ROWS.nbytes) return undefined;
  if (columns * dstWidth < SECTOR_BYTES || stackAxes.length > MAX_STACK_AXES) return undefined;

  const perSector = SECTOR_BYTES / dstWidth;
  const bits = [...rowAxes, ...stackAxes].reduce((all, { dst }) => all | dst, dstPhase / dstWidth);
  const overlap = perSector - alignmentOf(bits, perSector);
  return { columnAxes, rowAxes, stackAxes, columns, rows, overlap };
}
