import { isMap } from 'node:util/types';
import { checkNoMore, isPlainObject } from '../checks.js';
import type { DType } from '../dtype.js';
import { invalid, show } from '../errors.js';

import { asyncCall, blockingCall, type Call } from '../order/call.js';
import type { DeviceLike } from '../runtime/device.js';
import {
  ASYNC_OPTIONS,
  type AsyncOptions,
  type DTypeAfter,
  OPTIONS,
  optionsOf,
  orderOf,
  type Target,
  type ToOptions,
} from './convert.js';
import { produce, produceAsync } from './produce.js';
import { checkTensor, type Tensor } from './tensor.js';
import { shareOut, tiesAmong } from './ties.js';

export type Tensors =
  readonly Tensor[] | ReadonlyMap<unknown, Tensor> | { readonly [name: string]: Tensor };

type After<V, T> = V extends Tensor<infer D> ? Tensor<DTypeAfter<T, D>> : never;

/** The same kind of collection, with the dtypes that `to(target)` gives. */
export type Moved<C, T> =
  C extends ReadonlyMap<infer K, infer V>
    ? Map<K, After<V, T>>
    : { -readonly [K in keyof C]: After<C[K], T> };

/** `to` for an array, Map or record of tensors, in few transfers. Tensors that share bytes still do. */
export function moveAll<C extends Tensors, const T extends DType | DeviceLike | ToOptions>(
  tensors: C,
  target: T,
): Moved<C, T>;
export function moveAll(tensors: Tensors, target: Target, extra?: unknown): Tensors {
  checkNoMore('moveAll', extra, 'pass one { device, dtype }');
  const call = blockingCall('moveAll');
  const options = optionsOf(call.operation, target, OPTIONS);
  const { orders, collect } = planMoves(call, tensors, options);
  return collect(produce(call, orders, options));
}

export function moveAllAsync<
  C extends Tensors,
  const T extends DType | DeviceLike | (ToOptions & AsyncOptions),
>(tensors: C, target: T): Promise<Moved<C, T>>;
export async function moveAllAsync(tensors: Tensors, target: Target, extra?: unknown) {
  checkNoMore('moveAllAsync', extra, 'pass one { device, dtype, signal }');
  const options = optionsOf('moveAllAsync', target, ASYNC_OPTIONS);
  const call = asyncCall('moveAllAsync', options.signal);
  const { orders, collect } = planMoves(call, tensors, options);
  return collect(await produceAsync(call, orders, options));
}

function planMoves({ operation, context }: Call, tensors: Tensors, options: ToOptions) {
  const { values, keys, rebuild } = takeApart(operation, tensors);
  const orderAs = (name: string, value: unknown) =>
    orderOf(name, checkTensor(name, value), options);
  const alone = values.map((value, index) => {
    try {
      return orderAs(operation, value);
    } catch {
      // Again, to fail by name: naming every tensor would cost as much as moving it.
      return orderAs(`${operation}: tensor ${show(keys?.[index] ?? index)}`, value);
    }
  });
  const ties = tiesAmong(alone, options.memoryFormat);
  const collect = (made: Tensor[]): Tensors => {
    const results = ties ? shareOut(ties, made) : made;
    for (const result of results) result.joinScope(context.scope);
    return rebuild(results);
  };
  return { orders: ties?.map(({ order }) => order) ?? alone, collect };
}

interface Collection {
  readonly values: readonly unknown[];
  readonly keys?: readonly unknown[];
  rebuild(results: Tensor[]): Tensors;
}

function takeApart(operation: string, tensors: unknown): Collection {
  if (Array.isArray(tensors)) return { values: [...tensors], rebuild: (results) => results };
  if (!isMap(tensors) && !isPlainObject(tensors)) {
    throw invalid(operation, `expected an array, Map or record of tensors, not ${show(tensors)}`);
  }
  const map = isMap(tensors) ? tensors : new Map<unknown, unknown>(Object.entries(tensors));
  const keys = [...map.keys()];
  const rebuild = (results: Tensor[]) => {
    const entries = keys.map((key, index) => [key, results[index]] as const);
    return map === tensors ? new Map(entries) : Object.fromEntries(entries);
  };
  return { values: [...map.values()], keys, rebuild };
}
