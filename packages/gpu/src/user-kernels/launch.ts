import type { CompiledKernel, DeviceArgument, DevicePlace, LaunchSizes } from '@tensorferry/core';
import type { BlockingCalls, KernelId, StreamId } from '../addon.js';
import type { Device } from '../device.js';
import type { Driver } from '../driver.js';
import { GpuError } from '../errors.js';
import { parameters } from '../kernels/index.js';
import type { Parameter } from './signature.js';

// A `GridLaunch::Request` of native/grid-launch.h: seven sizes, then a slot of 8 bytes an argument.
const SLOTS_OFFSET = 32;
const header = new Uint32Array(parameters);
const words = new Uint32Array(parameters, SLOTS_OFFSET);
const floats = new Float32Array(parameters, SLOTS_OFFSET);
const doubles = new Float64Array(parameters, SLOTS_OFFSET);
const bigints = new BigUint64Array(parameters, SLOTS_OFFSET);

interface Loaded {
  readonly id: KernelId;
  readonly name: string;
  readonly parameters: readonly Parameter[];
}

export class UserKernel implements CompiledKernel<number, StreamId> {
  readonly name: string;
  readonly parameters: readonly Parameter[];
  readonly #id: KernelId;
  readonly #calls: BlockingCalls;
  readonly #maxThreads: number;
  readonly #maxSharedBytes: number;

  constructor({ session, vendor }: Driver, device: Device, { id, name, parameters }: Loaded) {
    this.name = name;
    this.parameters = parameters;
    this.#id = id;
    this.#calls = session.now;
    const { kernelAttributes: attributes, sharedBytesAttribute } = vendor.constants;
    const ask = (attribute: number) => session.now.kernelAttribute(device.context, id, attribute);
    this.#maxThreads = ask(attributes.maxThreads);
    this.#maxSharedBytes =
      device.attribute(sharedBytesAttribute) - ask(attributes.staticSharedBytes);
    // Only a ceiling: a launch takes no more than it asks for.
    session.now.setKernelAttribute(
      device.context,
      id,
      attributes.maxDynamicSharedBytes,
      this.#maxSharedBytes,
    );
  }

  launch(sizes: LaunchSizes, args: readonly DeviceArgument<number>[], stream: StreamId): void {
    const { grid, block, sharedBytes } = sizes;
    // Not left to the driver: HIP reports too many threads with the status of a lost device.
    if (block[0] * block[1] * block[2] > this.#maxThreads || sharedBytes > this.#maxSharedBytes) {
      throw this.#refusal(
        sizes,
        `a block may have ${this.#maxThreads} threads and ${this.#maxSharedBytes} sharedBytes`,
      );
    }
    for (let axis = 0; axis < 3; axis++) {
      header[axis] = grid[axis];
      header[3 + axis] = block[axis];
    }
    header[6] = sharedBytes;
    for (let slot = 0; slot < args.length; slot++) this.#setSlot(slot, args[slot]);
    try {
      this.#calls.launchGrid(this.#id, stream);
    } catch (error) {
      if (!(error instanceof GpuError) || error.code !== 'INVALID_ARGUMENT') throw error;
      throw this.#refusal(sizes, `these are beyond the device's limits (${error.message})`);
    }
  }

  #setSlot(slot: number, value: DeviceArgument<number>): void {
    const { dtype } = this.parameters[slot];
    if (typeof value === 'object') this.#setPointer(slot, value);
    else if (typeof value === 'bigint') bigints[slot] = value;
    else if (dtype === 'float32') floats[2 * slot] = value;
    else if (dtype === 'float64') doubles[slot] = value;
    else setInteger(slot, value);
  }

  /** A misaligned access would lose the device. */
  #setPointer(slot: number, place: DevicePlace<number> | null): void {
    setInteger(slot, place ? place.segment + place.offset : 0);
    const { alignment } = this.parameters[slot];
    if ((words[2 * slot] & (alignment - 1)) === 0) return;
    throw new GpuError(
      'INVALID_ARGUMENT',
      `argument ${slot + 1} of ${this.name} must start on a multiple of ${alignment} bytes, and this view does not`,
      { cure: 'pass a clone()' },
    );
  }

  #refusal({ grid, block, sharedBytes }: LaunchSizes, reason: string): GpuError {
    const sizes = `grid [${grid.join(', ')}], block [${block.join(', ')}] and sharedBytes ${sharedBytes}`;
    return new GpuError('INVALID_ARGUMENT', `${this.name} cannot run with ${sizes}: ${reason}`);
  }
}

/** GPUs are little-endian, so a narrower integer is the start of the same slot. */
function setInteger(slot: number, value: number): void {
  words[2 * slot] = value;
  words[2 * slot + 1] = Math.floor(value / 2 ** 32);
}
