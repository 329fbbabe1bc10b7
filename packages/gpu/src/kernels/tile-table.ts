// Arranges a tile's destination as a table: threads spread over its columns and walk down its rows.
import { SECTOR_BYTES, THREADS } from './launcher.js';
import { perWord } from './layout.js';
import { pieceCount, pieceLength, type TileAxis, type TileShape } from './tile-shape.js';

export interface Table {
  readonly columnAxes: readonly TileAxis[];
  readonly rowAxes: readonly TileAxis[];
  /** The last column axis again, if it is too long: `extent` of its `size` fit in one row. */
  readonly folded: TileAxis;
  readonly columns: number;
  readonly rows: number;
  /** Threads across a row: one for each column, or for each word of them. */
  readonly slots: number;
  /** Whether each row is one run in the destination, and is stored by the word. */
  readonly inWords: boolean;
}

const UNFOLDED: TileAxis = { size: 1, dst: 0, src: 0, picksFactor: false, extent: 1, image: 0 };

export function arrangeTable({ byDst }: TileShape, width: number): Table {
  let run = 1;
  for (const axis of byDst) if (axis.dst === run) run *= axis.extent;
  const inWords = perWord(width) > 1 && run * width >= SECTOR_BYTES;
  const most = inWords ? Math.min(run, THREADS * perWord(width)) : THREADS;

  const columnAxes: TileAxis[] = [];
  const rowAxes: TileAxis[] = [];
  let folded = UNFOLDED;
  let columns = 1;
  let rows = 1;
  for (const axis of byDst) {
    const { extent: size, dst, src, picksFactor, image } = axis;
    if (size === 1) continue;
    const room = rows === 1 ? Math.floor(most / columns) : 1;
    if (size <= room) {
      columnAxes.push(axis);
      columns *= size;
    } else if (room > 2) {
      folded = { size, dst, src, picksFactor, extent: pieceLength(size, room, width), image };
      columnAxes.push(folded);
      columns *= folded.extent;
      rows = pieceCount(folded);
    } else {
      rowAxes.push(axis);
      rows *= size;
    }
  }
  const slots = inWords ? Math.floor(columns / perWord(width)) : columns;
  return { columnAxes, rowAxes, folded, columns, rows, slots, inWords };
}
