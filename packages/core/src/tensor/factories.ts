import { checkOptions } from '../checks.js';
import { copy } from '../copy/copy.js';
import { fill, type Pattern, zeroPattern } from '../copy/fill.js';
import type { Region } from '../copy/region.js';
import { checkDType, type DType, type DTypeOfArray, dtypeOfArray, dtypeWidth } from '../dtype.js';
import { checkShape, Layout } from '../layout/layout.js';
import { type ConcreteFormat, layoutFor } from '../layout/memory-format.js';
import { resolveShape } from '../layout/views.js';
import { blockingCall } from '../order/call.js';
import { currentContext } from '../runtime/context.js';
import { CPU, type DeviceLike, META } from '../runtime/device.js';
import { resolveDevice } from '../runtime/devices.js';
import { allocateForIpc } from '../sharing/ipc.js';
import { allocateTensor, initialized, poolFor } from './allocate.js';
import { type BufferSource, borrow, borrowedLayout, type Placement } from './borrow.js';
import { Storage } from './storage.js';
import { Tensor } from './tensor.js';
import { type Complex, encode, type NestedInput, patternOf, type Scalar } from './values.js';

export interface EmptyOptions<D extends DType = DType> {
  dtype?: D | undefined;
  device?: DeviceLike | undefined;
  memoryFormat?: ConcreteFormat | undefined;
  /** A request: with no GPU it gives ordinary memory. */
  pinned?: boolean | undefined;
  /** Zeroed device memory of its own, which `toIpc` can show to another process. */
  ipc?: boolean | undefined;
}

export interface TensorOptions<D extends DType = DType> {
  shape?: readonly number[] | undefined;
  /** The values are cast to it. */
  dtype?: D | undefined;
  device?: DeviceLike | undefined;
}

export interface FromBufferOptions<D extends DType = DType> extends Placement {
  /** The bytes are read as it. */
  dtype?: D | undefined;
}

type Item<T> = T extends readonly (infer Inner)[] ? Inner : T;
/** Deeper nesting gets the general type. */
type Leaf<T> = Item<Item<Item<Item<Item<Item<T>>>>>>;
type NaturalDType<T> = [Leaf<T>] extends [ArrayBufferView]
  ? DTypeOfArray<Leaf<T>>
  : [Leaf<T>] extends [number]
    ? 'float32'
    : [Leaf<T>] extends [boolean]
      ? 'bool'
      : [Leaf<T>] extends [bigint]
        ? 'int64'
        : [Leaf<T>] extends [Complex]
          ? 'complex64'
          : DType;

const EMPTY_OPTIONS = ['dtype', 'device', 'memoryFormat', 'pinned', 'ipc'];
const NO_OPTIONS = Object.freeze({});

function create(operation: string, shape: readonly number[], options: EmptyOptions): Tensor {
  if (options !== NO_OPTIONS) checkOptions(operation, options, EMPTY_OPTIONS);
  const context = currentContext();
  const dtype = checkDType(operation, options.dtype ?? 'float32');
  const sizes = checkShape(operation, shape, dtypeWidth(dtype));
  const layout = layoutFor(operation, sizes, options.memoryFormat ?? 'contiguous');
  const device = resolveDevice(operation, options.device ?? CPU, context);
  const pool = poolFor(operation, device, options.pinned, context);
  if (options.ipc && device !== META) return allocateForIpc(operation, layout, dtype, device);
  return allocateTensor(operation, layout, dtype, device, pool, context.scope);
}

const filled = <T extends Tensor>(operation: string, blank: T, pattern: () => Pattern): T =>
  initialized(blank, () => {
    fill(blockingCall(operation), blank.region(operation), pattern());
  });

/** The elements are whatever the memory last held. */
export function empty<D extends DType>(
  shape: readonly number[],
  options: EmptyOptions & { dtype: D },
): Tensor<D>;
export function empty<D extends DType = never>(
  shape: readonly number[],
  options?: EmptyOptions<D>,
): Tensor<NoInfer<D> | 'float32'>;
export function empty(shape: readonly number[], options: EmptyOptions = NO_OPTIONS): Tensor {
  return create('empty', shape, options);
}

export function zeros<D extends DType>(
  shape: readonly number[],
  options: EmptyOptions & { dtype: D },
): Tensor<D>;
export function zeros<D extends DType = never>(
  shape: readonly number[],
  options?: EmptyOptions<D>,
): Tensor<NoInfer<D> | 'float32'>;
export function zeros(shape: readonly number[], options: EmptyOptions = NO_OPTIONS): Tensor {
  const blank = create('zeros', shape, options);
  return filled('zeros', blank, () => zeroPattern(blank.dtype));
}

export function full<D extends DType>(
  shape: readonly number[],
  value: Scalar,
  options: EmptyOptions & { dtype: D },
): Tensor<D>;
export function full<D extends DType = never>(
  shape: readonly number[],
  value: Scalar,
  options?: EmptyOptions<D>,
): Tensor<NoInfer<D> | 'float32'>;
export function full(
  shape: readonly number[],
  value: Scalar,
  options: EmptyOptions = NO_OPTIONS,
): Tensor {
  const blank = create('full', shape, options);
  return filled('full', blank, () => patternOf('full', value, blank.dtype));
}

/** Copies nested arrays, a typed array or one value into a new tensor. */
export function tensor<D extends DType>(
  values: NestedInput | ArrayBufferView,
  options: TensorOptions<D> & { dtype: D },
): Tensor<D>;
export function tensor<T extends NestedInput | ArrayBufferView>(
  values: T,
  options?: TensorOptions<never>,
): Tensor<NaturalDType<T>>;
export function tensor(values: NestedInput | ArrayBufferView, options?: TensorOptions): Tensor;
export function tensor(values: NestedInput | ArrayBufferView, options: TensorOptions = {}): Tensor {
  checkOptions('tensor', options, ['shape', 'dtype', 'device']);
  const { shape, dtype, device } = options;
  const { natural, ...source } = ArrayBuffer.isView(values)
    ? elementsOf(values)
    : encode('tensor', values);
  const { numel } = source.layout;
  const layout = shape ? Layout.rowMajor(resolveShape('tensor', shape, numel)) : source.layout;
  return initialized(
    create('tensor', layout.shape, { dtype: dtype ?? natural, device }),
    (result) => copy('tensor', result.region('tensor'), { ...source, layout }),
  );
}

function elementsOf(array: ArrayBufferView): Region & { natural: DType } {
  const memory = borrow('tensor', array);
  const dtype = dtypeOfArray(array);
  return {
    memory,
    layout: Layout.rowMajor([memory.nbytes / dtypeWidth(dtype)]),
    dtype,
    natural: dtype,
  };
}

/** A tensor over the caller's own memory, which is never copied, detached or freed. */
export function fromBuffer<D extends DType>(
  source: BufferSource,
  options: FromBufferOptions & { dtype: D },
): Tensor<D>;
export function fromBuffer<S extends BufferSource, D extends DType = never>(
  source: S,
  options?: FromBufferOptions<D>,
): Tensor<NoInfer<D> | DTypeOfArray<S>>;
export function fromBuffer(source: BufferSource, options: FromBufferOptions = NO_OPTIONS): Tensor {
  const operation = 'fromBuffer';
  checkOptions(operation, options, ['shape', 'dtype', 'strides', 'offset']);
  const memory = borrow(operation, source);
  const dtype = checkDType(operation, options.dtype ?? dtypeOfArray(source));
  const layout = borrowedLayout(operation, options, memory.nbytes, dtypeWidth(dtype));
  return new Tensor(new Storage(memory), layout, dtype).own(currentContext().scope);
}
