// NumPy's values inside a pickle, such as a best loss or the state of a random generator.
import { type DType, dtypeWidth, fromBuffer, isFloat } from '@tensorferry/core';
import { byteCount, columnMajorStrides } from '../format.js';
import { parseDescr } from '../numpy/descr.js';
import { bytesSource } from '../source.js';
import { StoredTensor } from '../stored.js';
import {
  type Budget,
  Buildable,
  type Callable,
  Collection,
  countsOf,
  instanceOf,
  itemsOf,
  malformed,
  narrowInteger,
  textOf,
} from './objects.js';

export const NUMPY_FUNCTIONS: Readonly<Record<string, Callable>> = {
  'numpy.dtype': ([code]) => new NumpyType(textOf(code, 'a NumPy dtype')),
  'numpy.core.multiarray.scalar': ([type, data], budget) => scalarOf(type, data, budget),
  'numpy.core.multiarray._reconstruct': () => new NumpyArray(),
  'numpy.core.numeric._frombuffer': ([data, type, shape, order], budget) =>
    new NumpyArray(arrayOf(shape, type, order === 'F', data, budget)),
};

export class NumpyType extends Buildable {
  #order = '<';

  constructor(private readonly code: string) {
    super();
  }

  build(state: unknown): void {
    this.#order = textOf(itemsOf(state, 'the state of a NumPy dtype')[1], 'a byte order');
  }

  parse() {
    return parseDescr(this.#order + this.code);
  }
}

export class NumpyArray extends Buildable {
  constructor(public tensor?: StoredTensor) {
    super();
  }

  build(state: unknown, budget: Budget): void {
    const [, shape, type, fortran, data] = itemsOf(state, 'the state of a NumPy array');
    this.tensor = arrayOf(shape, type, fortran === true, data, budget);
  }
}

function arrayOf(sizes: unknown, type: unknown, fortran: boolean, data: unknown, budget: Budget) {
  const shape = countsOf(sizes, "a NumPy array's shape", budget);
  const { dtype, byteOrder, bytes } = elementsOf(type, data, shape, budget);
  const storage = { source: bytesSource(bytes), position: 0, nbytes: bytes.length, byteOrder };
  const strides = fortran ? columnMajorStrides(shape) : undefined;
  return new StoredTensor('a NumPy array', storage, { dtype, shape, strides });
}

function scalarOf(type: unknown, data: unknown, budget: Budget): unknown {
  const { dtype, byteOrder, bytes } = elementsOf(type, data, [], budget);
  const own = Uint8Array.from(bytes);
  if (byteOrder === 'big') swapParts(own, dtype);
  using scalar = fromBuffer(own, { dtype });
  const value = scalar.item();
  if (typeof value === 'object') return new Collection('dict', Object.entries(value).flat());
  if (isFloat(dtype)) return budget.float(Number(value));
  return typeof value === 'bigint' ? narrowInteger(value) : value;
}

function swapParts(bytes: Uint8Array, dtype: DType): void {
  const width = dtypeWidth(dtype) / (dtype.startsWith('complex') ? 2 : 1);
  for (let at = 0; at < bytes.length; at += width) bytes.subarray(at, at + width).reverse();
}

/** Reading one value through a tensor costs about as much as this many instructions. */
const STEPS_PER_ARRAY = 64;

function elementsOf(type: unknown, data: unknown, shape: number[], budget: Budget) {
  budget.spend(STEPS_PER_ARRAY);
  const { dtype, byteOrder } = instanceOf(NumpyType, type, 'a NumPy dtype').parse();
  // Python 2's bytes were taken for text if they happened to be UTF-8.
  const raw = typeof data === 'string' ? Buffer.from(budget.bytes(data)) : data;
  const bytes = instanceOf(Uint8Array, raw, "a NumPy value's data");
  if (bytes.length !== byteCount({ shape, dtype })) {
    throw malformed(`a NumPy value's ${bytes.length} bytes do not fit its shape`);
  }
  return { dtype, byteOrder, bytes };
}
