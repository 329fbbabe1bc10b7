// Picks the kernel for a copy, and the shape of its tiles.
import { costOfTiles, costOfTranspose } from './cost.js';
import { type Launch, type Layout, SHORT_SPLIT_RUN, splitRunBytes } from './layout.js';
import { findMatrix } from './matrix.js';
import { planRows } from './rows.js';
import { fitTile } from './tile.js';
import { launchTiles } from './tile-launch.js';
import { type Style, usualStyle } from './tile-shape.js';
import { fitTranspose, launchTranspose } from './transpose.js';

/** Bytes moved for each multiprocessor, below which comparing ways takes longer than it saves. */
const WORTH_COMPARING = 256 * 1024;
/** The estimates are rough, so the usual tile is kept unless another way seems clearly better. */
const USUAL_DISCOUNT = 0.97;

const OTHER_STYLES: readonly Style[] = [
  { dstBias: 12, round: false, topUp: false },
  { dstBias: 1, round: false, topUp: false },
  { dstBias: 0.25, round: true, topUp: true },
];

/** Bytes of each column for a transpose to read. Single bytes leave no room for the longer runs. */
const columnRuns = (srcWidth: number) => (srcWidth === 1 ? [128] : [128, 256]);

interface Way {
  readonly cost: number;
  launch(): Launch;
}

/** Declines a copy with too many axes for one launch. */
export function chooseLaunch(layout: Layout, multiprocessors: number): Launch | undefined {
  const direct = planRows(layout);
  if (direct) return direct;
  const usual = fitTile(layout, multiprocessors, usualStyle(layout));
  if (!usual) return undefined;
  const launch = () => launchTiles(layout, usual);
  const { dstWidth, srcWidth } = layout.operation;
  if (layout.count * (dstWidth + srcWidth) < WORTH_COMPARING * multiprocessors) return launch();

  let best: Way = { cost: USUAL_DISCOUNT * costOfTiles(layout, usual), launch };
  for (const way of otherWays(layout, multiprocessors)) if (way.cost < best.cost) best = way;
  return best.launch();
}

function* otherWays(layout: Layout, multiprocessors: number): Generator<Way> {
  const { operation } = layout;
  for (const style of OTHER_STYLES) {
    const tile = fitTile(layout, multiprocessors, style);
    if (tile) yield { cost: costOfTiles(layout, tile), launch: () => launchTiles(layout, tile) };
  }
  // A transpose neither scales nor prefetches.
  if (operation.scales || splitRunBytes(layout) < SHORT_SPLIT_RUN) return;
  const matrix = findMatrix(layout);
  if (!matrix) return;
  for (const runBytes of columnRuns(operation.srcWidth)) {
    const transpose = fitTranspose(matrix, operation, runBytes);
    yield {
      cost: costOfTranspose(layout, transpose),
      launch: () => launchTranspose(transpose, operation),
    };
  }
}
