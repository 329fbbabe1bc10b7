// Device memory for other processes, by the driver's own handles.
import { checkCount, checkOptions, isPlainObject } from '../checks.js';
import { fill, zeroPattern } from '../copy/fill.js';
import { checkDType, type DType, dtypeWidth } from '../dtype.js';
import { FerryError, invalid, show } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { IPC_PAGE, ipcPool } from '../memory/ipc-pool.js';
import { Memory } from '../memory/memory.js';
import { roundUp } from '../memory/pool.js';
import { keepUntilDisposed } from '../memory/reclaim.js';
import { asyncCall, blockingCall } from '../order/call.js';
import { host } from '../runtime/container.js';
import type { Device, DeviceLike } from '../runtime/device.js';
import { resolveDevice } from '../runtime/devices.js';
import { initialized } from '../tensor/allocate.js';
import { borrowedLayout } from '../tensor/borrow.js';
import { Storage } from '../tensor/storage.js';
import { Tensor } from '../tensor/tensor.js';
import { type Handover, handOver, handOverAsync, incoming, outgoing, support } from './handover.js';

/** All that another process needs to open a tensor. It survives `JSON.stringify`. */
export interface IpcHandle<D extends DType = DType> {
  /** The exporter's name for the device. */
  readonly device: string;
  /** The driver's handle, in hexadecimal. The storage starts at the address that it opens to. */
  readonly handle: string;
  /** The storage's. */
  readonly nbytes: number;
  readonly dtype: D;
  readonly shape: readonly number[];
  /** In elements, as is `offset`. */
  readonly strides: readonly number[];
  readonly offset: number;
}

export interface FromIpcOptions {
  /** This process's name for the exporter's device, if that differs. */
  device?: DeviceLike | undefined;
}

/** Finishes the tensor's pending work. Keep the tensor until every importer has closed it. */
export const toIpc = <D extends DType>(tensor: Tensor<D>): IpcHandle<D> =>
  handOver(blockingCall('toIpc'), exporting('toIpc', tensor));

export const toIpcAsync = async <D extends DType>(tensor: Tensor<D>): Promise<IpcHandle<D>> =>
  handOverAsync(asyncCall('toIpcAsync'), exporting('toIpcAsync', tensor));

/** Opens another process's tensor. Disposing the result closes it. */
export function fromIpc<D extends DType>(
  given: IpcHandle<D>,
  options: FromIpcOptions = {},
): Tensor<D> {
  const operation = 'fromIpc';
  checkOptions(operation, options, ['device']);
  if (!isPlainObject(given as unknown) || !isHex(given.handle) || !given.strides) {
    throw invalid(operation, `${show(given)} is not what toIpc() returns`);
  }
  const dtype = checkDType(operation, given.dtype) as D;
  const nbytes = checkCount(operation, 'nbytes', given.nbytes);
  const layout = borrowedLayout(operation, given, nbytes, dtypeWidth(dtype));
  const device = resolveDevice(operation, options.device ?? given.device);
  const { driver, part } = ipcSupport(operation, device);
  const opened = driver.call(operation, () =>
    part.open(driver.index, Buffer.from(given.handle, 'hex')),
  );
  const { sharing } = host();
  const hold = sharing.adopt(opened.keeper);
  try {
    if (nbytes > opened.nbytes) {
      const problem = `nbytes is ${nbytes}, but the handle opens to ${opened.nbytes}`;
      throw new FerryError('OUT_OF_BOUNDS', `${operation}: ${problem}; pass it on unchanged`);
    }
    const bytes = { device, address: opened.address, nbytes };
    return incoming(operation, bytes, layout, dtype, () => sharing.duplicate(hold));
  } finally {
    sharing.letGo(hold);
  }
}

/** @internal `layout` is dense and starts at 0. */
export function allocateForIpc<D extends DType>(
  operation: string,
  layout: Layout,
  dtype: D,
  device: Device,
): Tensor<D> {
  ipcSupport(`${operation} with ipc`, device);
  const call = blockingCall(operation);
  const nbytes = layout.numel * dtypeWidth(dtype);
  const pages = roundUp(Math.max(nbytes, 1), IPC_PAGE);
  const memory = Memory.allocate(operation, device, pages, ipcPool(device));
  return initialized(new Tensor(new Storage(memory), layout, dtype).own(call.context.scope), () => {
    fill(call, { memory, layout: Layout.rowMajor([pages]), dtype: 'uint8' }, zeroPattern('uint8'));
    memory.nbytes = nbytes;
  });
}

function exporting<D extends DType>(operation: string, tensor: Tensor<D>): Handover<IpcHandle<D>> {
  const region = outgoing(operation, tensor);
  const { memory, layout } = region;
  const { driver, part } = ipcSupport(operation, memory.device);
  if (!memory.pool?.source.singleUse) {
    const way = 'copy it into empty(shape, { device, ipc: true })';
    throw invalid(operation, `this thread did not make the tensor for IPC; ${way}`);
  }
  const give = () => {
    // Disposed meanwhile, it is about to be freed, and a handle cannot hold it.
    tensor.storage.live(operation);
    const { segment } = memory.place(0);
    const handle = driver.call(operation, () => part.handleOf(driver.index, segment));
    // No collection can tell whether another process is using it.
    keepUntilDisposed(tensor.storage);
    return {
      device: String(memory.device),
      handle: Buffer.from(handle).toString('hex'),
      nbytes: memory.nbytes,
      dtype: tensor.dtype,
      shape: [...layout.shape],
      strides: [...layout.strides],
      offset: layout.offset,
    };
  };
  return { region, give };
}

const ipcSupport = (operation: string, device: Device) =>
  support(operation, device, ({ ipc }) => ipc, 'use a GPU, or share() between threads');

const isHex = (text: unknown): boolean =>
  typeof text === 'string' && /^([0-9a-f]{2})+$/i.test(text);
