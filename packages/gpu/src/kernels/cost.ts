// Estimates how long launches take, to choose between them. The unit is the time in which memory
// moves one byte. The weights are fitted to timings of 1,400 random copies on an H100.
import { SECTOR_BYTES, THREADS } from './launcher.js';
import { alignmentOf, type Layout, perWord } from './layout.js';
import { startBits, type Tile } from './tile.js';
import { isCut, runsOf } from './tile-shape.js';
import type { Transpose } from './transpose.js';

const MEMORY = {
  readByte: 0.9,
  writtenByte: 1.1,
  readRun: 10,
  /** For a written run whose ends share sectors with another tile, another row, or a gap. */
  splitBetweenTiles: 160,
  splitBetweenRows: 15,
  splitAtGap: 125,
};

// A round is the loads that a block has under way at once, and a pass is one step of every thread.
const TILE = {
  round: 3900,
  pack: 7.3,
  cast: 0.37,
  wordPass: 45,
  raggedPass: 106,
  raggedEnds: 2000,
};
const TRANSPOSE = { round: 5500, castPass: 190, writePass: 1600, endPass: 550 };
const MAX_IN_FLIGHT = 5;
const WORDS_IN_FLIGHT = 16;

/** Processors and memory work at once, but hold each other up when both are busy. */
const together = (processor: number, memory: number): number =>
  Math.cbrt(processor ** 3 + memory ** 3);

export function costOfTiles({ operation, dstPhase }: Layout, tile: Tile): number {
  const { dstWidth, srcWidth, casts, perPack } = operation;
  const { shape, table, source, mode } = tile;
  const packs = source.runs * source.packsPerRun;
  const passes = Math.ceil(table.rows / Math.floor(THREADS / table.slots));
  // A word costs its elements, and as much as two more.
  const steps = passes * (perWord(dstWidth) + 2);
  let processor = Math.ceil(packs / (MAX_IN_FLIGHT * THREADS)) * TILE.round;
  processor += packs * (TILE.pack + (casts ? perPack * TILE.cast : 0));
  if (mode === 'words') processor += steps * TILE.wordPass;
  if (mode === 'ragged') processor += steps * TILE.raggedPass + TILE.raggedEnds;

  const read = runsOf(shape, 'src', srcWidth);
  const written = runsOf(shape, 'dst', dstWidth);
  let bits = dstPhase | written.nbytes;
  for (const axis of shape.byDst) {
    const stride = axis.dst * dstWidth;
    if (stride >= written.nbytes) bits |= stride;
    else if (isCut(axis)) bits |= startBits(axis, stride);
  }
  const split = 1 - alignmentOf(bits, SECTOR_BYTES) / SECTOR_BYTES;
  const memory =
    read.count * (read.nbytes * MEMORY.readByte + MEMORY.readRun) +
    written.count * (written.nbytes * MEMORY.writtenByte + split * MEMORY.splitBetweenTiles);
  return tile.blocks * together(processor, memory);
}

export function costOfTranspose({ count, operation }: Layout, transpose: Transpose): number {
  const { dstWidth, srcWidth, casts, perPack } = operation;
  const { matrix, tileColumns, tileRows, across, down, reading, writing } = transpose;
  const { overlap } = matrix;
  // Of an average tile.
  const columns = matrix.columns / across;
  const rows = matrix.rows / down;
  const columnsRead = columns + overlap * (1 - 1 / across);

  const lines = Math.min(tileColumns + overlap, matrix.columns) / perPack;
  const passes = Math.ceil(lines / reading.linesAtOnce);
  const inFlight = Math.min(
    MAX_IN_FLIGHT,
    perWord(srcWidth) > 1 ? WORDS_IN_FLIGHT / perPack : Infinity,
  );
  const endPasses = (2 / across) * Math.ceil((rows * SECTOR_BYTES) / dstWidth / THREADS);
  let processor = Math.ceil(passes / inFlight) * TRANSPOSE.round + endPasses * TRANSPOSE.endPass;
  processor += Math.ceil(tileRows / writing.linesAtOnce) * TRANSPOSE.writePass;
  if (casts) processor += passes * perPack * perWord(srcWidth) * TRANSPOSE.castPass;

  const isFollowed = matrix.rowAxes.some(({ dst }) => dst === matrix.columns);
  const split = (overlap * dstWidth) / SECTOR_BYTES / across;
  const perSplit = isFollowed ? MEMORY.splitBetweenRows : MEMORY.splitAtGap;
  const memory =
    columnsRead * (rows * srcWidth * MEMORY.readByte + MEMORY.readRun) +
    rows * (columns * dstWidth * MEMORY.writtenByte + split * perSplit);
  return (count / (columns * rows)) * together(processor, memory);
}
