// Between JavaScript values and host memory. Every conversion between dtypes is a cast on the copy path.
import { copy } from '../copy/copy.js';
import { type Pattern, zeroPattern } from '../copy/fill.js';
import type { Region } from '../copy/region.js';
import { type DType, dtypeOfArray, isComplex, isOpaque, type TypedArray } from '../dtype.js';
import { FerryError, invalid, show, showList } from '../errors.js';
import { checkRank, checkShape, Layout, rowMajorStrides } from '../layout/layout.js';
import { BorrowedMemory } from '../memory/memory.js';
import { NEXT_TURN, type Steps } from '../order/task.js';
import { createBuffer } from './read.js';

export interface Complex {
  re: number;
  im: number;
}

export type Scalar = number | bigint | boolean | Complex;
export type Nested<T> = T | Nested<T>[];
export type NestedInput = Scalar | TypedArray | readonly NestedInput[];

export type ValueOf<D extends DType> = D extends 'bool'
  ? boolean
  : D extends 'int64' | 'uint64'
    ? bigint
    : D extends 'complex64' | 'complex128'
      ? Complex
      : number;

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

const isComplexValue = (value: unknown): value is Complex =>
  typeof (value as Complex)?.re === 'number' && typeof (value as Complex).im === 'number';

/** The values in a dtype that holds them exactly, and the dtype that they get by default. */
export function encode(operation: string, input: NestedInput): Region & { natural: DType } {
  const shape: number[] = [];
  for (let list: unknown = input; isList(list); list = list[0])
    checkRank(operation, shape.push(list.length));
  const layout = Layout.rowMajor(checkShape(operation, shape, 16));
  const forEach = (visit: Visit) => walk(operation, input, shape, visit);
  const region = (array: TypedArray, dtype: DType, natural = dtype) => ({
    memory: new BorrowedMemory(array.buffer),
    layout,
    dtype,
    natural,
  });

  const numbers = new Float64Array(createBuffer(operation, layout.numel * 8));
  const rowType = rowTypeOf(input, shape.length);
  const counts = { boolean: 0, bigint: 0, object: 0 };
  forEach((value, index) => {
    if (typeof value !== 'number') counts[kindOf(operation, value)]++;
    if (typeof value !== 'object') numbers[index] = Number(value);
  });
  if (counts.object > 0) {
    const parts = new Float64Array(createBuffer(operation, layout.numel * 16));
    forEach((value, index) => {
      parts[2 * index] = isComplexValue(value) ? value.re : numbers[index];
      parts[2 * index + 1] = isComplexValue(value) ? value.im : 0;
    });
    return region(parts, 'complex128', 'complex64');
  }
  if (counts.bigint > 0) {
    const integers = new BigInt64Array(numbers.buffer);
    const dtype = writeIntegers(operation, integers, forEach);
    return region(integers, dtype, rowType ?? dtype);
  }
  return region(
    numbers,
    'float64',
    rowType ?? (counts.boolean > 0 && counts.boolean === layout.numel ? 'bool' : 'float32'),
  );
}

/** The dtype of the innermost rows, if they are all typed arrays of one kind. */
function rowTypeOf(value: unknown, rank: number): DType | undefined {
  if (ArrayBuffer.isView(value)) return dtypeOfArray(value);
  if (rank < 2 || !Array.isArray(value)) return undefined;
  const first = rowTypeOf(value[0], rank - 1);
  return first && value.every((row) => rowTypeOf(row, rank - 1) === first) ? first : undefined;
}

type Visit = (value: unknown, index: number) => void;

function walk(operation: string, input: unknown, shape: readonly number[], visit: Visit): void {
  let count = 0;
  const descend = (value: unknown, depth: number): void => {
    if (depth === shape.length && !isList(value)) visit(value, count++);
    else if (isList(value) && value.length === shape[depth]) {
      for (let index = 0; index < shape[depth]; index++) descend(value[index], depth + 1);
    } else {
      const problem = `${show(value)} does not fit shape ${showList(shape)} at depth ${depth}`;
      throw new FerryError(
        'SHAPE_MISMATCH',
        `${operation}: ${problem}; make the rows equally long`,
      );
    }
  };
  descend(input, 0);
}

function kindOf(operation: string, value: unknown): 'boolean' | 'bigint' | 'object' {
  if (typeof value === 'bigint') return 'bigint';
  if (typeof value === 'boolean') return 'boolean';
  if (isComplexValue(value)) return 'object';
  throw invalid(operation, `${show(value)} is not a number, bigint, boolean or { re, im }`);
}

/** Returns the dtype under which the bits mean the values. */
function writeIntegers(
  operation: string,
  bits: BigInt64Array,
  forEach: (visit: Visit) => void,
): DType {
  let [least, most] = [0n, 0n];
  forEach((value, index) => {
    if (typeof value === 'number' && !Number.isInteger(value)) {
      throw invalid(operation, `cannot mix ${value} with bigints; use one kind of number`);
    }
    const integer = BigInt(value as bigint);
    bits[index] = integer;
    if (integer < least) least = integer;
    if (integer > most) most = integer;
  });
  if (least >= -(2n ** 63n) && most < 2n ** 63n) return 'int64';
  if (least >= 0n && most < 2n ** 64n) return 'uint64';
  throw invalid(operation, `neither int64 nor uint64 holds values from ${least} to ${most}`);
}

export function patternOf(operation: string, value: Scalar, dtype: DType): Pattern {
  if (isList(value))
    throw invalid(operation, `expected one value, not ${show(value)}; use copyFrom`);
  const pattern = zeroPattern(dtype);
  copy(operation, pattern, encode(operation, value));
  return pattern;
}

/** The dtype to read elements in, so that a typed array shows their values and not their bits. */
export function readableDType(operation: string, dtype: DType): DType {
  if (isOpaque(dtype)) {
    const problem = `${dtype} cannot be turned into numbers; use toBytes() or bitcast('uint8')`;
    throw new FerryError('UNSUPPORTED', `${operation}: ${problem}`);
  }
  return /float(8|16)/.test(dtype) ? 'float32' : dtype;
}

/** About a millisecond's work. */
const VALUES_PER_TURN = 2 ** 14;

export function* decode(
  array: TypedArray,
  dtype: DType,
  shape: readonly number[],
): Steps<Nested<Scalar>> {
  let next = 0;
  const number = () => array[next++] as number;
  let read: () => Scalar = number;
  if (dtype === 'bool') read = () => number() !== 0;
  if (isComplex(dtype)) read = () => ({ re: number(), im: number() });
  const nest = (depth: number): Nested<Scalar> => {
    if (depth === shape.length) return read();
    const row = new Array<Nested<Scalar>>(shape[depth]);
    for (let index = 0; index < row.length; index++) row[index] = nest(depth + 1);
    return row;
  };
  const itemSizes = rowMajorStrides(shape);
  let turnEnd = VALUES_PER_TURN;
  function* nestInTurns(depth: number): Steps<Nested<Scalar>> {
    const row = new Array<Nested<Scalar>>(shape[depth]);
    for (let index = 0; index < row.length; index++) {
      row[index] =
        itemSizes[depth] > VALUES_PER_TURN ? yield* nestInTurns(depth + 1) : nest(depth + 1);
      if (next < turnEnd) continue;
      turnEnd = next + VALUES_PER_TURN;
      yield NEXT_TURN;
    }
    return row;
  }
  return array.length > VALUES_PER_TURN ? yield* nestInTurns(0) : nest(0);
}
