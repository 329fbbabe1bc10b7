import { listOf } from '../checks.js';
import { checkDType, type DType, dtypeWidth } from '../dtype.js';
import { checkShape, Layout, sameNumbers } from '../layout/layout.js';
import { Memory } from '../memory/memory.js';
import { captureOrigin } from '../memory/snapshot.js';
import { breathe, type Steps, Task } from '../order/task.js';
import { type Context, currentContext } from '../runtime/context.js';
import { CPU, type Device, type DeviceLike, META } from '../runtime/device.js';
import { findDevice } from '../runtime/devices.js';
import { Storage } from './storage.js';
import { Tensor } from './tensor.js';

export interface TensorSpec {
  readonly shape: readonly number[];
  readonly dtype: DType;
  readonly device?: DeviceLike | undefined;
}

/** The bytes that one device has yet to be asked for. */
interface Batch {
  batch: number;
}

/**
 * Contiguous owners that belong to no scope: all of them, or none. Devices start and allocate off
 * the event loop, and in a few large pieces.
 */
export async function emptyAll(
  specs: Iterable<TensorSpec>,
  operation = 'emptyAll',
): Promise<Tensor[]> {
  const made: Tensor[] = [];
  try {
    await new Task(
      allocateAll(operation, listOf(operation, specs), currentContext(), made),
    ).promise();
    return made;
  } catch (error) {
    for (const tensor of made) tensor.dispose();
    throw error;
  }
}

function* allocateAll(
  operation: string,
  specs: TensorSpec[],
  context: Context,
  made: Tensor[],
): Steps {
  const origin = captureOrigin();
  const wanted: { layout: Layout; dtype: DType; device: Device; nbytes: number }[] = [];
  const started = new Map<DeviceLike, Device>();
  const batches = new Map<Device, Batch>();
  for (const { shape, dtype, device: like = CPU } of specs) {
    yield breathe(wanted.length);
    const width = dtypeWidth(checkDType(operation, dtype));
    const latest = wanted.at(-1);
    const layout =
      latest?.dtype === dtype && Array.isArray(shape) && sameNumbers(latest.layout.shape, shape)
        ? latest.layout
        : Layout.rowMajor(checkShape(operation, shape, width));
    let device = started.get(like);
    if (!device) {
      device = yield* findDevice(operation, like, context);
      yield device.driver?.prepareFlat();
      started.set(like, device);
      if (!batches.has(device)) batches.set(device, { batch: 0 });
    }
    const nbytes = layout.numel * width;
    wanted.push({ layout, dtype, device, nbytes });
    (batches.get(device) as Batch).batch += nbytes;
  }
  for (const [device, { batch }] of batches) if (device !== META) device.pool.expect(batch);
  for (const { layout, dtype, device, nbytes } of wanted) {
    yield breathe(made.length);
    const left = batches.get(device) as Batch;
    const memory = yield* Memory.obtain(operation, device, nbytes, undefined, left);
    left.batch -= nbytes;
    made.push(new Tensor(new Storage(memory, origin), layout, dtype).own(undefined));
  }
}
