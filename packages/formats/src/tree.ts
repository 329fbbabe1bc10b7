// A tree is arrays, Sets, Maps and records, nested. Anything else is a leaf. Its parts may be
// shared, so a small one can have endless paths: `leavesOf` refuses those, and is called first.
import { types } from 'node:util';
import { isRecord } from './arguments.js';
import { MAX_HEADER_BYTES } from './format.js';
import { floatKeysOf, withFloatKeys } from './whole-floats.js';

export const MAX_DEPTH = 100;
/** Parts that are walked again, because several paths lead to them. */
const MAX_REVISITS = 2 ** 20;
/** The name of a leaf that is the whole tree. */
const BARE_NAME = 'tensor';

type Picker<Leaf> = (value: unknown) => value is Leaf;

/** The picked values in order, each named by the keys and indices on its path, joined with dots. */
export function leavesOf<Leaf>(
  root: unknown,
  picks: Picker<Leaf>,
  refuse: (problem: string) => Error,
): [name: string, leaf: Leaf][] {
  const leaves: [string, Leaf][] = [];
  const seen = new Set<unknown>();
  const path: unknown[] = [];
  let revisits = 0;
  let nameLengths = 0;

  function visit(value: unknown): void {
    if (picks(value)) {
      const name = path.length === 0 ? BARE_NAME : nameOfPath(path);
      nameLengths += name.length;
      if (nameLengths > MAX_HEADER_BYTES) throw refuse("the tensors' names take more than 100 MB");
      leaves.push([name, value]);
      return;
    }
    const children = childrenOf(value);
    if (!children) return;
    if (path.length === MAX_DEPTH) {
      throw refuse(`the tree holds itself, or is nested more than ${MAX_DEPTH} deep`);
    }
    const again = seen.has(value);
    seen.add(value);
    for (const [key, child] of children) {
      if (again && ++revisits > MAX_REVISITS) {
        throw refuse(`the tree repeats its shared parts more than ${MAX_REVISITS} times`);
      }
      path.push(key);
      visit(child);
      path.pop();
    }
  }

  visit(root);
  return leaves;
}

/** A copy with the picked values replaced. What was shared stays shared. */
export function mapLeaves<Leaf>(
  root: unknown,
  picks: Picker<Leaf>,
  replace: (leaf: Leaf) => unknown,
): unknown {
  const copies = new Map<unknown, unknown>();
  function copy(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value;
    const known = copies.get(value);
    if (known !== undefined) return known;
    const made = picks(value)
      ? replace(value)
      : withFloatKeys(copyParts(value), floatKeysOf(value));
    copies.set(value, made);
    return made;
  }
  function copyParts(value: object): object {
    // Frozen arrays stand for Python's tuples.
    if (Array.isArray(value))
      return Object.isFrozen(value) ? Object.freeze(value.map(copy)) : value.map(copy);
    if (types.isSet(value)) return new Set(Array.from(value, copy));
    if (types.isMap(value)) {
      const map = new Map<unknown, unknown>();
      for (const [key, item] of value) map.set(key, copy(item));
      return map;
    }
    if (!isRecord(value)) return value;
    const record = {};
    for (const key of Object.keys(value)) setOwn(record, key, copy(value[key]));
    return record;
  }
  return copy(root);
}

/** Also for a key such as `__proto__`, where an assignment would reach the prototype. */
export function setOwn(record: Record<string, unknown>, key: string, value: unknown): void {
  if (!(key in Object.prototype)) record[key] = value;
  else {
    const property = { value, writable: true, enumerable: true, configurable: true };
    Object.defineProperty(record, key, property);
  }
}

export function childrenOf(value: unknown): Iterable<readonly [unknown, unknown]> | undefined {
  if (typeof value !== 'object') return undefined;
  if (Array.isArray(value) || types.isMap(value)) return value.entries();
  if (types.isSet(value)) return [...value].entries();
  // Several times faster than Object.entries for a large record.
  return isRecord(value) ? Object.keys(value).map((key) => [key, value[key]] as const) : undefined;
}

const nameOfPath = (path: readonly unknown[]): string =>
  path.length === 1 ? nameOfKey(path[0]) : path.map(nameOfKey).join('.');

/** Only a flat tuple is spelt out, since a nested one can be endless too. */
function nameOfKey(key: unknown): string {
  if (typeof key === 'string') return key;
  const show = (part: unknown) => (part instanceof Object ? '…' : String(part));
  return Array.isArray(key) ? `(${key.slice(0, 8).map(show).join(', ')})` : show(key);
}
