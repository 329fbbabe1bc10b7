// Making new owners.
import { type DType, dtypeWidth } from '../dtype.js';
import { invalid } from '../errors.js';
import type { Layout } from '../layout/layout.js';
import { Memory } from '../memory/memory.js';
import { pinnedPool } from '../memory/pinned.js';
import type { Pool } from '../memory/pool.js';
import type { Context } from '../runtime/context.js';
import { CPU, type Device, type DeviceLike, META } from '../runtime/device.js';
import { resolveDevice } from '../runtime/devices.js';
import type { Scope } from './scope.js';
import { Storage } from './storage.js';
import { Tensor } from './tensor.js';

/** The device that pinned memory is for. */
export const pinningDevice = ({ device }: Context): DeviceLike =>
  device?.driver ? device : 'auto';

/** The pool for a request that may ask for pinning, if that is not the device's own. */
export function poolFor(
  operation: string,
  device: Device,
  pinned: unknown,
  context: Context,
): Pool | undefined {
  if (!pinned || device === META) return undefined;
  if (device !== CPU) throw invalid(operation, `only cpu memory can be pinned, not ${device}`);
  const { driver } = resolveDevice(operation, pinningDevice(context), context);
  return driver?.lost ? undefined : pinnedPool(driver);
}

/** `layout` is dense and starts at 0. */
export function allocateTensor<D extends DType>(
  operation: string,
  layout: Layout,
  dtype: D,
  device: Device,
  pool: Pool | undefined,
  scope: Scope | undefined,
): Tensor<D> {
  const nbytes = layout.numel * dtypeWidth(dtype);
  const storage = new Storage(Memory.allocate(operation, device, nbytes, pool));
  return new Tensor(storage, layout, dtype).own(scope);
}

/** Returns a new owner once `write` has succeeded, and leaves nothing behind otherwise. */
export function initialized<T extends Tensor>(tensor: T, write: (tensor: T) => void): T {
  try {
    write(tensor);
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}
