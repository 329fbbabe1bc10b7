// From a typed array to nested JavaScript values.
import { type DType, dtypeWidth, isComplex, isFloat, isOpaque, type TypedArray } from '../dtype.js';
import { FerryError } from '../errors.js';
import { NEXT_TURN, type Steps } from '../order/task.js';
import type { Nested, Scalar } from './values.js';

/** The dtype to read elements in, so that a typed array shows their values and not their bits. */
export function readableDType(operation: string, dtype: DType): DType {
  if (dtypeWidth(dtype) > 2) return dtype;
  if (isOpaque(dtype)) {
    const problem = `${dtype} cannot be turned into numbers; use toBytes() or bitcast('uint8')`;
    throw new FerryError('UNSUPPORTED', `${operation}: ${problem}`);
  }
  return isFloat(dtype) ? 'float32' : dtype;
}

/** About half a millisecond's work. */
const VALUES_PER_TURN = 2 ** 14;

export class Decoder {
  readonly #array: TypedArray;
  readonly #dtype: DType;
  readonly #shape: readonly number[];
  #next = 0;
  #turnEnd = VALUES_PER_TURN;

  constructor(array: TypedArray, dtype: DType, shape: readonly number[]) {
    this.#array = array;
    this.#dtype = dtype;
    this.#shape = shape;
  }

  nest(depth = 0): Nested<Scalar> {
    if (depth === this.#shape.length) return this.#value();
    const length = this.#shape[depth];
    if (depth === this.#shape.length - 1 && this.#holdsNumbers) return this.#numbers(length);
    const row = new Array<Nested<Scalar>>(length);
    for (let index = 0; index < length; index++) row[index] = this.nest(depth + 1);
    return row;
  }

  /** `nest`, giving the event loop a turn now and then. */
  *nestInTurns(depth = 0): Steps<Nested<Scalar>> {
    const count = this.#shape.slice(depth).reduce((product, size) => product * size, 1);
    if (count <= VALUES_PER_TURN) return this.nest(depth);
    const row = new Array<Nested<Scalar>>(this.#shape[depth]);
    const itemsAreLarge = count / row.length > VALUES_PER_TURN;
    for (let index = 0; index < row.length; index++) {
      row[index] = itemsAreLarge ? yield* this.nestInTurns(depth + 1) : this.nest(depth + 1);
      if (this.#next < this.#turnEnd) continue;
      this.#turnEnd = this.#next + VALUES_PER_TURN;
      yield NEXT_TURN;
    }
    return row;
  }

  get #holdsNumbers(): boolean {
    return this.#dtype !== 'bool' && !isComplex(this.#dtype) && typeof this.#array[0] === 'number';
  }

  /** A loop that sees only numbers lets V8 store them in the array itself, and not as objects. */
  #numbers(length: number): number[] {
    const [array, start] = [this.#array as Float64Array, this.#next];
    const row = new Array<number>(length);
    for (let index = 0; index < length; index++) row[index] = array[start + index];
    this.#next += length;
    return row;
  }

  #value(): Scalar {
    const value = this.#array[this.#next++];
    if (this.#dtype === 'bool') return value !== 0;
    if (!isComplex(this.#dtype)) return value;
    return { re: value as number, im: this.#array[this.#next++] as number };
  }
}
