import type { CopyPlan, HostCopy, HostJob, HostScaledCopy, ScaledPlan } from '@tensorferry/core';
import { type Conversion, conversionFor, NO_CONVERSION, scaledConversion } from './conversion.js';
import type { Jobs } from './jobs.js';
import { BYTES_PER_NS, grainFor, HUGE_PAGE, INLINE_NS, isFresh, MiB } from './pieces.js';
import { NO_SCALING, reversedPairs, type Scaling, scalingFor } from './scaling.js';
import { type Dim, Pack, sizeOf, type Tiling, tileByRows, tileCopy, Unpack } from './tiling.js';

/** A copy that moves this much leaves little in the cache, so its writes go straight to memory. */
export const CACHE_BYTES = 32 * MiB;
/** For a loop that moves one cell at a time. */
const CELL_NS = 0.4;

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
  /** Roughly how long one core would take. */
  readonly ns: number;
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
    if (ns < INLINE_NS) {
      this.#describe(program, dst, src, false);
      native.copyNow(pairs);
      return undefined;
    }
    const dstBytes = count * dstWidth;
    const fresh = isFresh(native, dst, dstBytes);
    // A page that was just cleared is in the cache already.
    const streaming = !fresh && (unread || dstBytes + sourceBytes(program) >= CACHE_BYTES);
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
  const packsCells = pack === Pack.strided || pack === Pack.gather;
  const unpacksCells = unpack === Unpack.strided || unpack === Unpack.scatter;
  const layoutNs = packsCells || unpacksCells ? CELL_NS / cell : 0;
  const ns = count * Math.max((dstWidth + srcWidth) / BYTES_PER_NS, layoutNs + conversion.ns);
  return { tiling, conversion, scaling, dstWidth, srcWidth, count, tiles, ns };
}

/** Counts what is broadcast only once. */
function sourceBytes({ tiling, srcWidth }: Program): number {
  const dims = [...tiling.columns, ...tiling.rows, ...tiling.outer];
  return sizeOf(dims.filter((dim) => dim.src !== 0)) * tiling.cell * srcWidth;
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
