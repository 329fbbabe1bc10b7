import type { CopyPlan, HostCopy, HostJob, HostScaledCopy, ScaledPlan } from '@tensorferry/core';
import { type Conversion, conversionFor, NO_CONVERSION, scaledConversion } from './conversion.js';
import { type Cost, costOf } from './cost.js';
import type { Jobs } from './jobs.js';
import { grainFor, HUGE_PAGE, isFresh } from './pieces.js';
import { NO_SCALING, reversedPairs, type Scaling, scalingFor } from './scaling.js';
import { type Dim, type Sizes, sizeOf, type Tiling, tileByRows, tileCopy } from './tiling.js';

/** A copy that is ready to run between any two addresses. */
interface Program {
  readonly tiling: Tiling;
  readonly conversion: Conversion;
  readonly scaling: Scaling;
  readonly dstWidth: number;
  readonly srcWidth: number;
  readonly tiles: number;
  readonly cost: Cost;
}

export class Copier {
  readonly #jobs: Jobs;
  readonly #instructionSet: number;
  /** The one whose numbers the native side has, since most copies repeat. */
  #described: Program | undefined;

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
    const sizes = { dstWidth: 1, srcWidth: 1, count: nbytes };
    const tiling = tileByRows(sizes, { size: nbytes, dst: 1, src: 1, factor: 0 }, []);
    const program = toProgram(sizes, tiling, NO_CONVERSION);
    return this.#run(program, dst, src, unread);
  }

  #run(program: Program, dst: number, src: number, unread: boolean, pairs?: Float32Array): HostJob {
    const { native } = this.#jobs;
    const { tiles, cost, dstWidth } = program;
    if (cost.isShort) {
      this.#describe(program, dst, src, false);
      native.copyNow(pairs);
      return undefined;
    }
    const fresh = isFresh(native, dst, cost.dstBytes);
    // A page that was just cleared is in the cache already.
    const streaming = !fresh && (unread || cost.outgrowsCache);
    this.#describe(program, dst, src, streaming);
    if (!fresh)
      return this.#jobs.track(native.startCopy(pairs, tiles, grainFor(native, tiles, cost.ns), 0));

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
    numbers[1] = dst + tiling.dstStart;
    numbers[2] = src + tiling.srcStart;
    numbers[4] = streaming ? 1 : 0;
    if (program === this.#described) return;
    this.#described = program;
    numbers[0] = program.tiles;
    numbers[3] = this.#instructionSet;
    numbers[5] = program.cost.isDistant ? 1 : 0;
    numbers[6] = program.cost.isDirect ? 1 : 0;
    numbers[7] = conversion.from;
    numbers[8] = conversion.via;
    numbers[9] = conversion.to;
    numbers[10] = program.dstWidth;
    numbers[11] = program.srcWidth;
    numbers[12] = tiling.pack;
    numbers[13] = tiling.unpack;
    numbers[14] = tiling.cell;
    numbers[15] = tiling.rowRun;
    numbers[16] = scaling.along;
    numbers[17] = scaling.repeat;
    numbers[18] = scaling.count;
    const rowsAt = writeAxis(numbers, 19, tiling.columns, tiling.columnBlock);
    const outerAt = writeAxis(numbers, rowsAt, tiling.rows, tiling.rowBlock);
    writeAxis(numbers, outerAt, tiling.outer, 1);
  }
}

function toProgram(
  plan: Sizes,
  tiling: Tiling,
  conversion: Conversion,
  scaling = NO_SCALING,
): Program {
  const { dstWidth, srcWidth } = plan;
  const tiles =
    Math.ceil(sizeOf(tiling.columns) / tiling.columnBlock) *
    Math.ceil(sizeOf(tiling.rows) / tiling.rowBlock) *
    sizeOf(tiling.outer);
  const cost = costOf(plan, tiling, conversion.ns);
  return { tiling, conversion, scaling, dstWidth, srcWidth, tiles, cost };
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
