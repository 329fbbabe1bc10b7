import { listOf } from '../checks.js';
import { checkDType, type DType, dtypeWidth } from '../dtype.js';
import { checkShape, Layout } from '../layout/layout.js';
import { Memory } from '../memory/memory.js';
import { captureOrigin } from '../memory/snapshot.js';
import { breathe, type Steps, Task } from '../order/task.js';
import { type Context, currentContext } from '../runtime/context.js';
import { CPU, type Device, type DeviceLike, META } from '../runtime/device.js';
import { startDevice } from '../runtime/devices.js';
import { Storage } from './storage.js';
import { Tensor } from './tensor.js';

export interface TensorSpec {
  readonly shape: readonly number[];
  readonly dtype: DType;
  readonly device?: DeviceLike | undefined;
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
  const wanted = [];
  const remaining = new Map<Device, number>();
  for (const [index, { shape, dtype, device: like = CPU }] of specs.entries()) {
    yield breathe(index);
    const width = dtypeWidth(checkDType(operation, dtype));
    const layout = Layout.rowMajor(checkShape(operation, shape, width));
    const device = yield* startDevice(operation, like, context);
    const nbytes = layout.numel * width;
    wanted.push({ layout, dtype, device, nbytes });
    remaining.set(device, (remaining.get(device) ?? 0) + nbytes);
  }
  for (const [device, nbytes] of remaining) if (device !== META) device.pool.expect(nbytes);
  for (const [index, { layout, dtype, device, nbytes }] of wanted.entries()) {
    yield breathe(index);
    const batch = remaining.get(device) as number;
    const memory = yield* Memory.obtain(operation, device, nbytes, undefined, { batch });
    remaining.set(device, batch - nbytes);
    made.push(new Tensor(new Storage(memory, origin), layout, dtype).own(undefined));
  }
}
