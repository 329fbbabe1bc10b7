import type { CopyPlan, HostCopy, HostJob, HostScaledCopy, ScaledPlan } from '@tensorferry/core';
import { type Conversion, conversionFor, NO_CONVERSION, scaledConversion } from './conversion.js';
import type { Jobs } from './jobs.js';
import { BYTES_PER_NS, grainFor, HUGE_PAGE, INLINE_NS, isFresh, MiB } from './pieces.js';
import { NO_SCALING, reversedPairs, type Scaling, scalingFor } from './scaling.js';
import {
  type Dim,
  LINE,
  Pack,
  sizeOf,
  type Tiling,
  tileByRows,
  tileCopy,
  Unpack,
} from './tiling.js';

/** A copy that moves this much leaves little in the cache, so its writes go straight to memory. */
export const CACHE_BYTES = 32 * MiB;
/** For a loop that moves one cell at a time, and for one that rearranges them in vectors. */
const CELL_NS = 0.4;
const SHUFFLED_CELL_NS = 0.2;
/** Work that is not just waiting for memory takes this long even when all of it is in the cache. */
const INLINE_WORK_NS = 7_000;

const BYTES = { dstWidth: 1, srcWidth: 1 };

/** A copy that is ready to run between any two addresses. */
interface Program {
  readonly tiling: Tiling;
  readonly conversion: Conversion;
  readonly scaling: Scaling;
  readonly dstWidth: number;
  readonly srcWidth: number;
  readonly count: number;
  readonly tiles: number;
  /** Read and written. */
  readonly nbytes: number;
  /** Roughly how long one core would take. */
  readonly ns: number;
  /** Other threads would not finish it any sooner. */
  readonly isShort: boolean;
}

export class Copier {
  readonly #jobs: Jobs;
  readonly #instructionSet: number;

  constructor(jobs: Jobs, instructionSet: number) {
    this.#jobs = jobs;
    this.#instructionSet = instructionSet;
  }

  plan(plan: CopyPlan): HostCopy {
    const program = toProgram(plan, tileCopy(plan), conversionFor(plan.srcDType, plan.dstDType));
    return (dst, src) => this.#run(program, dst, src, false);
  }

  planScaled(plan: ScaledPlan): HostScaledCopy {
    const tiling = tileCopy(plan, plan.factorDim);
    const scaling = scalingFor(plan, tiling);
    const program = toProgram(
      plan,
      tiling,
      scaledConversion(plan.srcDType, plan.dstDType),
      scaling,
    );
    return (dst, src, pairs) =>
      this.#run(program, dst, src, false, scaling.backwards ? reversedPairs(pairs) : pairs);
  }

  copyBytes(dst: number, src: number, nbytes: number, unread: boolean): HostJob {
    if (nbytes === 0) return undefined;
    const tiling = tileByRows(BYTES, { size: nbytes, dst: 1, src: 1, factor: 0 }, []);
    const program = toProgram({ dstWidth: 1, srcWidth: 1, count: nbytes }, tiling, NO_CONVERSION);
    return this.#run(program, dst, src, unread);
  }

  #run(program: Program, dst: number, src: number, unread: boolean, pairs?: Float32Array): HostJob {
    const { native } = this.#jobs;
    const { tiles, ns, count, dstWidth } = program;
    if (program.isShort) {
      this.#describe(program, dst, src, false);
      native.copyNow(pairs);
      return undefined;
    }
    const dstBytes = count * dstWidth;
    const fresh = isFresh(native, dst, dstBytes);
    // A page that was just cleared is in the cache already.
    const streaming = !fresh && (unread || outgrowsCache(program));
    this.#describe(program, dst, src, streaming);
    if (!fresh)
      return this.#jobs.track(native.startCopy(pairs, tiles, grainFor(native, tiles, ns), 0));

    const { columnBlock, rowBlock, cell } = program.tiling;
    const tileBytes = columnBlock * rowBlock * cell * dstWidth;
    const shift = Math.floor((dst % HUGE_PAGE) / tileBytes);
    return this.#jobs.track(
      native.startCopy(pairs, tiles, Math.ceil(HUGE_PAGE / tileBytes), shift),
    );
  }

  /** Writes the numbers that native/copy.cc reads. */
  #describe(program: Program, dst: number, src: number, streaming: boolean): void {
    const { tiling, conversion, scaling } = program;
    const numbers = this.#jobs.native.copyNumbers;
    numbers[0] = program.tiles;
    numbers[1] = dst + tiling.dstStart;
    numbers[2] = src + tiling.srcStart;
    numbers[3] = this.#instructionSet;
    numbers[4] = streaming ? 1 : 0;
    numbers[5] = conversion.from;
    numbers[6] = conversion.via;
    numbers[7] = conversion.to;
    numbers[8] = program.dstWidth;
    numbers[9] = program.srcWidth;
    numbers[10] = tiling.pack;
    numbers[11] = tiling.unpack;
    numbers[12] = tiling.cell;
    numbers[13] = tiling.rowRun;
    numbers[14] = scaling.along;
    numbers[15] = scaling.repeat;
    numbers[16] = scaling.count;
    const rowsAt = writeAxis(numbers, 17, tiling.columns, tiling.columnBlock);
    const outerAt = writeAxis(numbers, rowsAt, tiling.rows, tiling.rowBlock);
    writeAxis(numbers, outerAt, tiling.outer, 1);
  }
}

function toProgram(
  { dstWidth, srcWidth, count }: Pick<CopyPlan, 'dstWidth' | 'srcWidth' | 'count'>,
  tiling: Tiling,
  conversion: Conversion,
  scaling = NO_SCALING,
): Program {
  const tiles =
    Math.ceil(sizeOf(tiling.columns) / tiling.columnBlock) *
    Math.ceil(sizeOf(tiling.rows) / tiling.rowBlock) *
    sizeOf(tiling.outer);
  const { pack, unpack, cell } = tiling;
  const packNs = pack === Pack.none ? 0 : pack === Pack.gather ? CELL_NS : SHUFFLED_CELL_NS;
  const unpackNs =
    unpack === Unpack.scatter ? CELL_NS : unpack === Unpack.strided ? SHUFFLED_CELL_NS : 0;
  const workNs = count * ((packNs + unpackNs) / cell + conversion.ns);
  const dims = [...tiling.columns, ...tiling.rows, ...tiling.outer];
  const nbytes =
    bytesTouched(dims, 'dst', cell * dstWidth) + bytesTouched(dims, 'src', cell * srcWidth);
  const ns = Math.max(nbytes / BYTES_PER_NS, workNs);
  const isShort = ns < INLINE_NS && workNs < INLINE_WORK_NS;
  return { tiling, conversion, scaling, dstWidth, srcWidth, count, tiles, nbytes, ns, isShort };
}

function outgrowsCache({ tiling, nbytes, count, dstWidth }: Program): boolean {
  // Writes in order are quick even through a cache that holds only most of the copy.
  const isInOrder = tiling.pack === Pack.none || tiling.pack === Pack.strided;
  return nbytes >= (isInOrder ? 1.5 : 1) * CACHE_BYTES && count * dstWidth >= CACHE_BYTES / 2;
}

/** Counts the gaps that share a cache line with the cells, and what is broadcast only once. */
function bytesTouched(dims: readonly Dim[], side: 'dst' | 'src', cellBytes: number): number {
  let [cells, closest] = [1, Math.max(LINE, cellBytes)];
  for (const dim of dims) {
    if (dim[side] === 0) continue;
    cells *= dim.size;
    closest = Math.min(closest, Math.abs(dim[side]));
  }
  return cells * closest;
}

function writeAxis(numbers: Float64Array, start: number, dims: readonly Dim[], block: number) {
  let at = start;
  numbers[at++] = dims.length;
  numbers[at++] = block;
  for (const dim of dims) {
    numbers[at++] = dim.size;
    numbers[at++] = dim.dst;
    numbers[at++] = dim.src;
  }
  return at;
}
