// Between JavaScript values and host memory. Every conversion between dtypes is a cast on the copy path.
import { copy } from '../copy/copy.js';
import { type Pattern, zeroPattern } from '../copy/fill.js';
import type { Region } from '../copy/region.js';
import { type DType, dtypeOfArray, isComplex, isOpaque, type TypedArray } from '../dtype.js';
import { FerryError, invalid, show, showList } from '../errors.js';
import { checkRank, Layout } from '../layout/layout.js';
import { BorrowedMemory } from '../memory/memory.js';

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
  for (let list: unknown = input; isList(list); list = list[0]) {
    checkRank(operation, shape.push(list.length));
  }
  const values: Scalar[] = [];
  const kinds = new Set<string>();
  const visit = (value: unknown, depth: number): void => {
    if (depth === shape.length && !isList(value)) {
      if (typeof value !== 'number') kinds.add(kindOf(operation, value));
      values.push(value as Scalar);
    } else if (isList(value) && value.length === shape[depth]) {
      for (let index = 0; index < value.length; index++) visit(value[index], depth + 1);
    } else {
      const problem = `${show(value)} does not fit shape ${showList(shape)} at depth ${depth}`;
      throw new FerryError(
        'SHAPE_MISMATCH',
        `${operation}: ${problem}; make the rows equally long`,
      );
    }
  };
  visit(input, 0);

  const region = (array: TypedArray, natural: DType, dtype = dtypeOfArray(array)) => {
    const memory = new BorrowedMemory(array.buffer, 0);
    return { memory, layout: Layout.rowMajor(shape), dtype, natural };
  };
  if (kinds.has('object')) {
    const parts = values.flatMap((v) => (isComplexValue(v) ? [v.re, v.im] : [Number(v), 0]));
    return region(new Float64Array(parts), 'complex64', 'complex128');
  }
  if (kinds.has('bigint')) {
    const array = encodeIntegers(operation, values as (number | bigint | boolean)[]);
    return region(array, dtypeOfArray(array));
  }
  const allBoolean = kinds.has('boolean') && values.every((value) => typeof value === 'boolean');
  return region(new Float64Array(values as number[]), allBoolean ? 'bool' : 'float32');
}

function kindOf(operation: string, value: unknown): string {
  if (typeof value === 'bigint' || typeof value === 'boolean' || isComplexValue(value)) {
    return typeof value;
  }
  throw invalid(operation, `${show(value)} is not a number, bigint, boolean or { re, im }`);
}

function encodeIntegers(operation: string, values: (number | bigint | boolean)[]): TypedArray {
  const integers = values.map((value) => {
    if (typeof value !== 'number' || Number.isInteger(value)) return BigInt(value);
    throw invalid(operation, `cannot mix ${value} with bigints; use one kind of number`);
  });
  if (integers.every((value) => value === BigInt.asIntN(64, value)))
    return new BigInt64Array(integers);
  const misfit = integers.find((value) => value !== BigInt.asUintN(64, value));
  if (misfit === undefined) return new BigUint64Array(integers);
  throw invalid(operation, `neither int64 nor uint64 holds all these bigints, such as ${misfit}`);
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

export function decode(array: TypedArray, dtype: DType, shape: readonly number[]): Nested<Scalar> {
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
  return nest(0);
}
