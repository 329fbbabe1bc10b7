// DLPack 1.x, in both directions. docs/sharing.md says what a capsule is.
import { checkCount, checkOptions } from '../checks.js';
import type { CapsuleProblem, DLPackTensor } from '../contract/sharing.js';
import type { Region } from '../copy/region.js';
import { dtypeWidth } from '../dtype.js';
import { FerryError, show } from '../errors.js';
import { checkShape, checkStrided, Layout, rowMajorStrides } from '../layout/layout.js';
import { withCount } from '../memory/holds.js';
import { endOfWork } from '../memory/idle.js';
import type { Memory } from '../memory/memory.js';
import { whenCollected } from '../memory/reclaim.js';
import { asyncCall, blockingCall } from '../order/call.js';
import { Marker } from '../order/marker.js';
import { host } from '../runtime/container.js';
import { CPU, type Device } from '../runtime/device.js';
import { platforms } from '../runtime/registry.js';
import { checkAligned } from '../tensor/borrow.js';
import type { Tensor } from '../tensor/tensor.js';
import { fromDataType, toDataType } from './dlpack-dtypes.js';
import {
  checkPointer,
  type Handover,
  handOver,
  handOverAsync,
  incoming,
  outgoing,
  support,
} from './handover.js';

/** A native object that holds a `DLManagedTensorVersioned` until someone consumes it. */
export type Capsule = object;

export interface ToDLPackOptions {
  /**
   * The consumer's stream, which is made to wait for the tensor's pending work; -1n for no wait.
   * Without one, the call itself waits.
   */
  stream?: bigint | undefined;
  /** Tells the consumer not to write. */
  readOnly?: boolean | undefined;
}

const DL_CPU = 1;
const NO_WAIT = -1n;

export const toDLPack = (tensor: Tensor, options: ToDLPackOptions = {}): Capsule =>
  handOver(blockingCall('toDLPack'), exporting('toDLPack', tensor, options));

export const toDLPackAsync = async (
  tensor: Tensor,
  options: ToDLPackOptions = {},
): Promise<Capsule> =>
  handOverAsync(asyncCall('toDLPackAsync'), exporting('toDLPackAsync', tensor, options));

/** Consumes a capsule. Its producer must have made the current stream wait for its own work. */
export function fromDLPack(capsule: Capsule): Tensor {
  const operation = 'fromDLPack';
  const { sharing } = host();
  const given = sharing.readCapsule(capsule);
  // The deleter is all that another version has in common with ours.
  if (given === 'other version') sharing.letGo(sharing.takeCapsule(capsule));
  if (typeof given === 'string') throw refusal(given, capsule);
  const dtype = fromDataType(given);
  if (!dtype) {
    const type = `type code ${given.code} with ${given.bits} bits and ${given.lanes} lanes`;
    throw new FerryError('UNSUPPORTED', `${operation}: no dtype has ${type}; export its bytes`);
  }
  const width = dtypeWidth(dtype);
  const shape = checkShape(operation, given.shape, width);
  const span = checkStrided(operation, shape, given.strides ?? rowMajorStrides(shape), 0, width);
  // With negative strides, the storage starts before index 0.
  const address = checkCount(operation, 'the first address', given.address + span.start * width);
  const nbytes = (span.end - span.start) * width;
  checkCount(operation, 'the last address', address + nbytes);
  if (address === 0 && nbytes > 0) throw refusal('malformed', capsule);
  const device = deviceOf(given);
  device.driver?.checkHealth(operation);
  checkAligned(operation, device, address, dtype);
  const bytes = { device, address, nbytes, readOnly: given.readOnly };
  const layout = new Layout(shape, span.strides, Math.abs(span.start));
  return incoming(operation, bytes, layout, dtype, () => sharing.takeCapsule(capsule));
}

function exporting(operation: string, tensor: Tensor, options: ToDLPackOptions): Handover<Capsule> {
  checkOptions(operation, options, ['stream', 'readOnly']);
  const { stream, readOnly } = options;
  const region = outgoing(operation, tensor);
  const { memory } = region;
  const gpu =
    memory.device === CPU ? undefined : support(operation, memory.device, ({ dlpack }) => dlpack);
  const consumer =
    stream === undefined || stream === NO_WAIT
      ? undefined
      : checkPointer(operation, 'stream', stream);
  const wait = () => {
    const work = stream === NO_WAIT ? undefined : endOfWork(memory);
    if (!gpu || consumer === undefined || !(work instanceof Marker)) return work;
    const { driver, part } = gpu;
    driver.call(operation, () => part.holdBack(driver.index, consumer, work.event));
    return undefined;
  };
  const give = () => {
    const described: DLPackTensor = {
      ...elementsOf(region),
      deviceType: gpu?.part.deviceType ?? DL_CPU,
      deviceId: gpu?.interop.ordinalOf(gpu.driver.index) ?? 0,
      readOnly: Boolean(readOnly) || memory.readOnly,
    };
    return capsuleFor(memory, described);
  };
  return { region, wait, give };
}

function capsuleFor(memory: Memory, described: DLPackTensor): Capsule {
  const { sharing, watcher } = host();
  const { capsule, slot } = withCount(memory, (hold) => sharing.toCapsule(hold, described));
  whenCollected(watcher.watch(capsule), () => sharing.letGo(slot));
  return capsule;
}

function elementsOf({ memory, layout, dtype }: Region) {
  const { shape, numel, offset } = layout;
  return {
    ...toDataType(dtype),
    address: numel === 0 ? 0 : (memory.pointer as number) + offset * dtypeWidth(dtype),
    shape,
    // Some consumers refuse any negative stride, so one that leads nowhere loses its sign.
    strides: layout.strides.map((step, dim) =>
      numel > 0 && shape[dim] > 1 ? step : Math.abs(step),
    ),
  };
}

function deviceOf({ deviceType, deviceId }: DLPackTensor): Device {
  if (deviceType === DL_CPU) return CPU;
  let known = false;
  for (const platform of platforms()) {
    const { interop } = platform.backend;
    if (interop?.dlpack?.pinnedType === deviceType) return CPU;
    if (interop?.dlpack?.deviceType !== deviceType) continue;
    known = true;
    const device = platform.devices.find(({ index }) => interop.ordinalOf(index) === deviceId);
    if (device) return device;
  }
  throw new FerryError(
    known ? 'DEVICE_UNAVAILABLE' : 'UNSUPPORTED',
    `fromDLPack: no device here has DLPack type ${deviceType} and id ${deviceId}; ` +
      'have the producer move the tensor to the CPU',
  );
}

function refusal(problem: CapsuleProblem, capsule: unknown): FerryError {
  const refuse = (code: FerryError['code'], text: string) =>
    new FerryError(code, `fromDLPack: ${text}`);
  switch (problem) {
    case 'no capsule':
      return refuse('INVALID_ARGUMENT', `${show(capsule)} is not a capsule; see docs/sharing.md`);
    case 'consumed':
      return refuse('DISPOSED', 'the capsule was already consumed; export the tensor again');
    case 'other version':
      return refuse('UNSUPPORTED', 'the tensor is not of DLPack 1.x; ask its producer for that');
    case 'malformed':
      return refuse(
        'INVALID_ARGUMENT',
        'the tensor has a bad rank, or no shape or data; fix its producer',
      );
  }
}
