import type { CompiledKernel, DeviceArgument, KernelParameter } from '../contract/kernels.js';
import { checkIntact, checkStillFits, type Region } from '../copy/region.js';
import { spanOf, trackOf } from '../copy/span.js';
import { dtypeWidth } from '../dtype.js';
import { type Call, completion, runAsync, runBlocking } from '../order/call.js';
import { type Claim, nothingIsQueued } from '../order/operation.js';
import type { Steps } from '../order/task.js';
import { allOf, type Track } from '../order/timeline.js';
import { laneOf } from '../runtime/context.js';
import type { Device } from '../runtime/device.js';
import type { Program } from './program.js';
import { Sizes } from './sizes.js';

/** The parameters that are read, or those that are written. */
interface Pointers {
  readonly indices: readonly number[];
  readonly tracks: (Track | undefined)[];
  readonly all: Track;
}

/**
 * A launch's checked arguments, and their way through the same queues as a copy. It can be filled
 * again once it has run: the garbage of a new one would be a large part of a launch's cost.
 */
export class Launch {
  readonly sizes = new Sizes();
  device: Device;
  /** By parameter. A tensor is a region until its turn comes, since a resize may yet move it. */
  readonly regions: (Region | undefined)[];
  readonly args: DeviceArgument[];
  readonly #program: Program;
  readonly #writes: Pointers;
  readonly #reads: Pointers;
  #kernel: CompiledKernel | undefined;
  readonly #work = (stream: unknown) => this.#kernel?.launch(this.sizes, this.args, stream);

  constructor(program: Program, device: Device, parameters: readonly KernelParameter[]) {
    this.device = device;
    this.regions = parameters.map(() => undefined);
    this.args = parameters.map(() => null);
    this.#program = program;
    this.#writes = pointersOf(parameters, 'write');
    this.#reads = pointersOf(parameters, 'read');
  }

  run(call: Call): void {
    if (this.sizes.isEmpty) return;
    if (nothingIsQueued()) this.#submit(call, this.#program.on(call.operation, this.device));
    else runBlocking(call, this.#claim(call), this.#steps(call));
  }

  async runAsync(call: Call): Promise<void> {
    if (this.sizes.isEmpty) return;
    await runAsync(call, this.#claim(call), this.#steps(call));
    await completion(call, this.device);
  }

  /** It names the stream itself, since a kernel may have no tensors to tell it by. */
  #claim({ context }: Call): Claim {
    const spansOf = ({ indices }: Pointers) =>
      indices.flatMap((index) => this.regions[index] ?? []).map(spanOf);
    return {
      writes: spansOf(this.#writes),
      reads: [...spansOf(this.#reads), laneOf(context, this.device)],
    };
  }

  *#steps(call: Call): Steps {
    const kernel = yield* this.#program.obtain(call.operation, this.device);
    call.signal?.throwIfAborted();
    this.#submit(call, kernel);
  }

  #submit(call: Call, kernel: CompiledKernel): void {
    this.#kernel = kernel;
    const written = this.#locate(call, this.#writes);
    const read = this.#locate(call, this.#reads);
    laneOf(call.context, this.device).submit('launch', written, read, this.#work);
  }

  /** A kernel may read what it writes, and may write only part of it, so it heals no failed write. */
  #locate(call: Call, { indices, tracks, all }: Pointers): Track | undefined {
    for (let nth = 0; nth < indices.length; nth++) {
      const region = this.regions[indices[nth]];
      this.args[indices[nth]] = region ? placeOf(call, region) : null;
      tracks[nth] = region && trackOf(region);
    }
    return tracks.length === 1 ? tracks[0] : all;
  }
}

function placeOf(call: Call, region: Region): DeviceArgument {
  const width = dtypeWidth(region.dtype);
  checkStillFits(call, region, width);
  checkIntact(region);
  return region.memory.place(region.layout.offset * width);
}

function pointersOf(parameters: readonly KernelParameter[], access: 'read' | 'write'): Pointers {
  const indices = parameters.flatMap(({ kind }, index) => (kind === access ? [index] : []));
  const tracks = indices.map((): Track | undefined => undefined);
  return { indices, tracks, all: allOf(tracks) };
}
