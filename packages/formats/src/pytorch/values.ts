// Turns what the unpickler made into the tree that users get.
import { type DType, dtypeWidth } from '@tensorferry/core';
import type { Contents } from '../format.js';
import { badFile, quote, unsupported } from '../messages.js';
import { type StoredBytes, StoredTensor } from '../stored.js';
import { contentsOfTree } from '../stored-tree.js';
import { MAX_DEPTH, setOwn } from '../tree.js';
import { withFloatKeys } from '../whole-floats.js';
import { notWeights } from './globals.js';
import { NumpyArray, NumpyType } from './numpy-objects.js';
import {
  Budget,
  Collection,
  type CollectionKind,
  Global,
  instanceOf,
  malformed,
  Namespace,
  type Signs,
  StorageId,
  TorchTensor,
  WholeFloat,
} from './objects.js';
import { withSigns } from './signs.js';
import type { Pickle } from './unpickler.js';

/** Finds a storage in the file. One key gives one object. */
export type FindStorage = (key: string) => StoredBytes;

const MAX_KEY_PARTS = 64;
/** JavaScript's objects and hashed entries cost far more than the unpickler's own. */
const STEPS_PER_OBJECT = 32;
const STEPS_PER_HASHED_ITEM = 8;

export function contentsOf({ root, storages }: Pickle, find: FindStorage): Contents {
  const contents = contentsOfTree(new Converter(find).convert(root, 0));
  if (storages.length === 0 && contents.tensors.size > 0) {
    throw notWeights('pickled NumPy arrays (numpy.core.multiarray._reconstruct) and no tensor');
  }
  return contents;
}

export const bytesIn = ({ count, dtype }: StorageId) => count * dtypeWidth(dtype);

class Converter {
  readonly #find: FindStorage;
  readonly #budget = new Budget();
  /** What the pickle shares stays shared, so that the work is linear in its size. */
  readonly #converted = new Map<object, unknown>();
  readonly #signed = new Map<string, StoredBytes>();

  constructor(find: FindStorage) {
    this.#find = find;
  }

  convert(value: unknown, depth: number): unknown {
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof WholeFloat) return value.value;
    if (depth > MAX_DEPTH) {
      throw badFile(`the tree holds itself, or is nested more than ${MAX_DEPTH} deep`);
    }
    const known = this.#converted.get(value);
    if (known !== undefined) return known;
    const made = this.#object(value, depth);
    this.#converted.set(value, made);
    return made;
  }

  #object(value: object, depth: number): unknown {
    this.#budget.spend(STEPS_PER_OBJECT);
    if (value instanceof TorchTensor) return this.#tensor(value);
    if (value instanceof Collection) return this.#collection(value, depth);
    if (value instanceof Namespace) return this.convert(value.attributes, depth + 1);
    if (value instanceof StorageId) return this.#tensor(wholeOf(value));
    if (value instanceof NumpyArray) return instanceOf(StoredTensor, value.tensor, 'an array');
    if (value instanceof NumpyType) return value.parse().dtype;
    if (value instanceof Global) return value.name;
    // Copied, since they may be the caller's own bytes.
    return new Uint8Array(instanceOf(Uint8Array, value, 'a value'));
  }

  #collection({ kind, items }: Collection, depth: number): unknown {
    if (kind === 'dict' || kind === 'set') this.#budget.spend(STEPS_PER_HASHED_ITEM * items.length);
    const values = items.map((item) => this.convert(item, depth + 1));
    let floatKeys: Set<unknown> | undefined;
    for (let at = 0; at < items.length; at++) {
      if (!(items[at] instanceof WholeFloat) || (kind === 'dict' && at % 2 === 0)) continue;
      this.#budget.spend(STEPS_PER_HASHED_ITEM);
      floatKeys ??= new Set();
      floatKeys.add(kind === 'dict' ? values[at - 1] : at);
    }
    return withFloatKeys(containerOf(kind, values), floatKeys);
  }

  #tensor({ storage: id, view, signs }: TorchTensor): StoredTensor {
    const subject = `a tensor in storage ${quote(id.key)}`;
    const storage = this.#find(id.key);
    if (bytesIn(id) > storage.nbytes) {
      const sizes = `${storage.nbytes} of its ${bytesIn(id)} bytes`;
      throw badFile(`storage ${quote(id.key)} is cut short: it has ${sizes}`);
    }
    const { start, count } = id.window;
    const bytes = signs ? this.#signedStorage(id.key, view.dtype, signs) : storage;
    const tensor = new StoredTensor(
      subject,
      bytes,
      start === 0 ? view : { ...view, offset: view.offset + start },
    );
    if (tensor.end * dtypeWidth(view.dtype) > (start + count) * dtypeWidth(id.dtype)) {
      throw malformed(`${subject} reaches past its ${count} elements`);
    }
    return tensor;
  }

  /** Views with the same flags stay tied to each other. */
  #signedStorage(key: string, dtype: DType, signs: Signs): StoredBytes {
    const variant = `${dtype} ${signs.conj} ${signs.neg} ${key}`;
    const storage = this.#signed.get(variant) ?? withSigns(this.#find(key), dtype, signs);
    this.#signed.set(variant, storage);
    return storage;
  }
}

function containerOf(kind: CollectionKind, values: unknown[]): object {
  if (kind === 'list') return values;
  if (kind === 'tuple') return Object.freeze(values);
  if (kind === 'set') return new Set(values);
  const isRecord = values.every((key, at) => at % 2 === 1 || typeof key === 'string');
  const [record, map] = [{}, new Map<unknown, unknown>()];
  for (let at = 0; at < values.length; at += 2) {
    if (isRecord) setOwn(record, values[at] as string, values[at + 1]);
    else map.set(checkKey(values[at]), values[at + 1]);
  }
  return isRecord ? record : map;
}

const wholeOf = (id: StorageId) =>
  new TorchTensor(id, { dtype: id.dtype, shape: [id.window.count], strides: [1], offset: 0 });

/** Nothing walks keys, so they must hold no tensor, and no more than can be seen at a glance. */
function checkKey(key: unknown): unknown {
  const isPlain = (part: unknown) => !(part instanceof Object) || part instanceof Uint8Array;
  if (isPlain(key)) return key;
  if (Array.isArray(key) && key.length <= MAX_KEY_PARTS && key.every(isPlain)) return key;
  throw unsupported('a dict has a tensor or a nested value as a key; save it with plain keys');
}
