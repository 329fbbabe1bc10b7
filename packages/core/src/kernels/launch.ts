import type { CompiledKernel, DeviceArgument, KernelParameter } from '../contract/kernels.js';
import { checkStillFits } from '../copy/region.js';
import { spanOf } from '../copy/span.js';
import { dtypeWidth } from '../dtype.js';
import { blockingCall, type Call, completion, runAsync, runBlocking } from '../order/call.js';
import type { Lane } from '../order/lane.js';
import { type Claim, nothingIsQueued } from '../order/operation.js';
import type { Steps } from '../order/task.js';
import type { Track } from '../order/timeline.js';
import { type Context, currentContext, laneOf } from '../runtime/context.js';
import type { Device } from '../runtime/device.js';
import { Pointer } from './pointer.js';
import type { Program } from './program.js';
import { Sizes } from './sizes.js';

/**
 * A launch's checked arguments, and their way through the same queues as a copy. It can be filled
 * again once it has run: the garbage of a new one would be a large part of a launch's cost.
 */
export class Launch implements Track {
  readonly sizes = new Sizes();
  device: Device;
  /** These two are by parameter. A pointer's argument is filled in when the turn comes. */
  readonly pointerAt: readonly (Pointer | undefined)[];
  readonly args: DeviceArgument[];
  readonly #pointers: readonly Pointer[];
  readonly #program: Program;
  /** What ran last, and where. */
  #kernel: CompiledKernel | undefined;
  #kernelDevice: Device | undefined;
  readonly #work = (stream: unknown) => this.#kernel?.launch(this.sizes, this.args, stream);

  constructor(program: Program, device: Device, parameters: readonly KernelParameter[]) {
    this.device = device;
    this.pointerAt = parameters.map(({ kind }, index) =>
      kind === 'value' ? undefined : new Pointer(index, kind === 'write'),
    );
    this.args = parameters.map(() => null);
    this.#pointers = this.pointerAt.filter((pointer) => pointer !== undefined);
    this.#program = program;
  }

  run(operation: string): void {
    if (this.sizes.isEmpty) return;
    if (nothingIsQueued()) {
      const known = this.#kernelDevice === this.device && this.#kernel;
      this.#submit(currentContext(), known || this.#program.on(operation, this.device));
      return;
    }
    const call = blockingCall(operation);
    runBlocking(call, this.#claim(call), this.#steps(call));
  }

  async runAsync(call: Call): Promise<void> {
    if (this.sizes.isEmpty) return;
    await runAsync(call, this.#claim(call), this.#steps(call));
    await completion(call, this.device);
  }

  precede(lane: Lane): void {
    for (const pointer of this.#pointers) pointer.precede(lane);
  }

  record(lane: Lane): void {
    for (const pointer of this.#pointers) pointer.record(lane);
  }

  /** It names the stream itself, since a kernel may have no tensors to tell it by. */
  #claim({ context }: Call): Claim {
    const spansOf = (written: boolean) =>
      this.#pointers.flatMap(({ region, writes }) =>
        region && writes === written ? spanOf(region) : [],
      );
    return { writes: spansOf(true), reads: [...spansOf(false), laneOf(context, this.device)] };
  }

  *#steps(call: Call): Steps {
    const kernel = yield* this.#program.obtain(call.operation, this.device);
    call.signal?.throwIfAborted();
    for (const { region } of this.#pointers) {
      if (region) checkStillFits(call, region, dtypeWidth(region.dtype));
    }
    this.#submit(call.context, kernel);
  }

  /** As a track, the launch knows for itself which of its pointers are written. */
  #submit(context: Context, kernel: CompiledKernel): void {
    this.#kernel = kernel;
    this.#kernelDevice = this.device;
    for (const pointer of this.#pointers) this.args[pointer.index] = pointer.locate();
    laneOf(context, this.device).submit('launch', this, undefined, this.#work);
  }
}
