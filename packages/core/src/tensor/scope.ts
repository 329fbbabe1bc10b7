import { isMap, isPromise, isSet } from 'node:util/types';
import { checkFunction, isPlainObject } from '../checks.js';
import { currentContext, withContext } from '../runtime/context.js';
import type { Storage } from './storage.js';
import { Tensor } from './tensor.js';

/** @internal */
export class Scope {
  /** Undefined once the scope has ended, after which it owns nothing new. */
  owners: Set<Tensor> | undefined = new Set();
  #enclosing = currentContext().scope;

  /** Disposes its owners, but for those in `result`, which pass to the enclosing scope. */
  end<T>(result: T): T {
    const owners = this.owners as Set<Tensor>;
    const enclosing = this.#enclosing;
    this.owners = this.#enclosing = undefined;
    if (owners.size === 0) return result;
    const returned = tensorsIn(result);
    const doomed = new Set<Storage>();
    for (const owner of owners) doomed.add(owner.storage);
    for (const tensor of returned) {
      if (!owners.delete(tensor)) continue;
      doomed.delete(tensor.storage);
      tensor.joinScope(enclosing);
    }
    // A view that would lose its memory becomes an owner of it.
    for (const tensor of returned) {
      if (tensor.isView && doomed.has(tensor.storage)) tensor.own(enclosing);
    }
    for (const owner of owners) owner.dispose();
    return result;
  }
}

function tensorsIn(result: unknown): Tensor[] {
  const tensors: Tensor[] = [];
  // A set visits what is added while it is being walked, and visits nothing twice.
  const found = new Set([result]);
  for (const value of found) {
    if (value instanceof Tensor) tensors.push(value);
    else for (const item of itemsOf(value)) if (typeof item === 'object') found.add(item);
  }
  return tensors;
}

function itemsOf(value: unknown): Iterable<unknown> {
  if (Array.isArray(value) || isMap(value) || isSet(value)) return value.values();
  if (!isPlainObject(value)) return [];
  // Getters are left alone: one that threw would end the scope half way.
  return Object.values(Object.getOwnPropertyDescriptors(value)).map((property) => property.value);
}

/**
 * Runs `fn`, which may be async, and then disposes the owners made inside it. Those that it returns
 * (alone or in arrays, Maps, Sets and records) pass to the enclosing scope.
 */
export function scope<T>(fn: () => T): T {
  checkFunction('scope', fn);
  const inner = new Scope();
  const fail = (error: unknown): never => {
    inner.end(undefined);
    throw error;
  };
  let result: T;
  try {
    result = withContext({ scope: inner }, fn);
  } catch (error) {
    return fail(error);
  }
  return isPromise(result)
    ? (result.then((value) => inner.end(value), fail) as T)
    : inner.end(result);
}

/** Runs `fn` so that what it makes belongs to no scope. */
export function unscoped<T>(fn: () => T): T {
  checkFunction('unscoped', fn);
  return currentContext().scope ? withContext({ scope: undefined }, fn) : fn();
}
