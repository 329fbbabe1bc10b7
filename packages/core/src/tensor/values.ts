// Between JavaScript values and host memory. Every conversion between dtypes is a cast on the copy path.
import { copy } from '../copy/copy.js';
import { newPattern, type Pattern, SCALAR } from '../copy/fill.js';
import type { Region } from '../copy/region.js';
import { type DType, dtypeOfArray, type TypedArray } from '../dtype.js';
import { FerryError, invalid, show, showList } from '../errors.js';
import { checkRank, checkShape, Layout } from '../layout/layout.js';
import { BorrowedMemory } from '../memory/memory.js';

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
  const visit: Visit = (value, index) => {
    if (typeof value !== 'number') counts[kindOf(operation, value)]++;
    if (typeof value !== 'object') numbers[index] = Number(value);
  };
  walk(operation, input, shape, visit, numbers);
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

/** With `numbers`, plain numbers go straight there and are not visited. */
function walk(
  operation: string,
  input: unknown,
  shape: readonly number[],
  visit: Visit,
  numbers?: Float64Array,
): void {
  let count = 0;
  const descend = (value: unknown, depth: number): void => {
    if (depth === shape.length && !isList(value)) visit(value, count++);
    else if (isList(value) && value.length === shape[depth]) {
      const row = depth === shape.length - 1 ? numbers : undefined;
      for (let index = 0; index < shape[depth]; index++) {
        const item = value[index];
        if (row && typeof item === 'number') row[count++] = item;
        else descend(item, depth + 1);
      }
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

/** The latest for each dtype, since most fills repeat. */
const patterns = new Map<DType, { value: Scalar; pattern: Pattern }>();
const oneNumber = new Float64Array(new ArrayBuffer(8));
let oneNumberRegion: Region | undefined;

export function patternOf(operation: string, value: Scalar, dtype: DType): Pattern {
  const latest = patterns.get(dtype);
  if (latest && Object.is(latest.value, value)) return latest.pattern;
  if (isList(value))
    throw invalid(operation, `expected one value, not ${show(value)}; use copyFrom`);
  const pattern = newPattern(dtype);
  copy(
    operation,
    pattern,
    typeof value === 'number' ? numberRegion(value) : encode(operation, value),
  );
  if (typeof value !== 'object') patterns.set(dtype, { value, pattern });
  return pattern;
}

/** Valid until the next call. */
function numberRegion(value: number): Region {
  oneNumber[0] = value;
  oneNumberRegion ??= {
    memory: new BorrowedMemory(oneNumber.buffer),
    layout: SCALAR,
    dtype: 'float64',
  };
  return oneNumberRegion;
}
