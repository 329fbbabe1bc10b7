// What the unpickler makes. These are inert records: none of them runs anything or reads the file.
import type { DType } from '@tensorferry/core';
import { badFile, unsupported } from '../messages.js';

export type CollectionKind = 'list' | 'tuple' | 'set' | 'dict';

/** A dict's items are its keys and values in turn. */
export class Collection {
  constructor(
    readonly kind: CollectionKind,
    readonly items: unknown[] = [],
  ) {}
}

/** A float that would pass for an integer, such as 1.0. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

/** An object that pickle fills in after it is made. */
export abstract class Buildable {
  abstract build(state: unknown, budget: Budget): void;
}

/** An object whose attributes are all that matters, such as a training run's arguments. */
export class Namespace extends Buildable {
  attributes = new Collection('dict');

  build(state: unknown): void {
    this.attributes = instanceOf(Collection, state, 'the state of a namespace');
  }
}

export type Callable = (args: readonly unknown[], budget: Budget) => unknown;

/** A name from the fixed list. `dtype` is set for a dtype and for a storage class. */
export class Global {
  constructor(
    readonly name: string,
    private readonly call?: Callable,
    readonly dtype?: DType,
  ) {}

  invoke(args: unknown, budget: Budget): unknown {
    if (!this.call) throw malformed(`it calls ${this.name}, which is no function`);
    budget.spendOnObject();
    return this.call(itemsOf(args, 'a list of arguments', 'tuple'), budget);
  }
}

/** A storage, as the pickle refers to it. Its bytes are elsewhere in the file, under `key`. */
export class StorageId {
  constructor(
    readonly key: string,
    readonly dtype: DType,
    readonly count: number,
    /** The elements that this refers to. Only PyTorch 0.3 and older refer to less than all. */
    readonly window = { start: 0, count },
  ) {}
}

export interface View {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
}

/** PyTorch's lazy `conj()` and `neg()`: the values differ in sign from the stored ones. */
export interface Signs {
  readonly conj: boolean;
  readonly neg: boolean;
}

export class TorchTensor {
  constructor(
    readonly storage: StorageId,
    readonly view: View,
    readonly signs?: Signs,
  ) {}
}

const MAX_STEPS = 2 ** 24;
/** An object takes about this many times the memory of a number in a list. */
const STEPS_PER_OBJECT = 4;
const BYTES_PER_STEP = 16;

/** Bounds time and memory: a short pickle can ask for one large value to be copied without end. */
export class Budget {
  #left = MAX_STEPS;

  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left >= 0) return;
    throw unsupported('the pickle builds too many values; keep large lists in tensors');
  }

  spendOnObject(): void {
    this.spend(STEPS_PER_OBJECT);
  }

  /** Even empty bytes cost as much as several objects. */
  bytes<Bytes extends string | Uint8Array>(value: Bytes): Bytes {
    this.spend(4 * STEPS_PER_OBJECT + value.length / BYTES_PER_STEP);
    return value;
  }

  float(value: number): number | WholeFloat {
    if (!Number.isSafeInteger(value)) return value;
    this.spendOnObject();
    return new WholeFloat(value);
  }

  collection(kind: CollectionKind, items?: unknown[]): Collection {
    this.spendOnObject();
    return new Collection(kind, items);
  }

  copy(kind: CollectionKind, items: readonly unknown[]): Collection {
    this.spend(items.length);
    return new Collection(kind, [...items]);
  }
}

export const malformed = (problem: string) => badFile(`the pickle is malformed: ${problem}`);

export function itemsOf(value: unknown, what: string, kind?: CollectionKind): unknown[] {
  if (value instanceof Collection && (kind ? value.kind === kind : value.kind !== 'dict')) {
    return value.items;
  }
  throw malformed(`${what} is not a ${kind ?? 'sequence'}`);
}

export function countOf(value: unknown, what: string): number {
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) return value;
  throw malformed(`${what} is not a whole number from 0 to 2^53 - 1`);
}

export function countsOf(value: unknown, what: string, budget: Budget): number[] {
  const items = itemsOf(value, what);
  budget.spend(items.length);
  return items.map((item) => countOf(item, what));
}

export function textOf(value: unknown, what: string): string {
  if (typeof value === 'string') return value;
  throw malformed(`${what} is not a string`);
}

export function instanceOf<T>(
  type: abstract new (...args: never[]) => T,
  value: unknown,
  what: string,
): T {
  if (value instanceof type) return value;
  throw malformed(`${what} is missing or of the wrong type`);
}

/** Python has one integer type: here it is a number where that is exact. */
export function narrowInteger(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}
