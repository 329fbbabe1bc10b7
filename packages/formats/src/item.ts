// What `save` is given, checked and put in the form that writers take.
import { checkDType, type DType, MAX_DIMS, Tensor } from '@tensorferry/core';
import { isRecord, showValue } from './arguments.js';
import {
  type Cargo,
  type NamedItem,
  overflows,
  type TensorDescription,
  type TextMetadata,
} from './format.js';
import { invalid, quote, unsupported } from './messages.js';
import { childrenOf, leavesOf, mapLeaves } from './tree.js';

/** A tensor that is made only when its turn comes, and disposed once it is written. */
export interface LazyTensor extends TensorDescription {
  read(): Tensor | Promise<Tensor>;
}

/** A tensor to be saved. One that stands at several places in a tree is one item. */
export class Item implements TensorDescription {
  /** For messages. */
  readonly name: string;
  readonly value: Tensor | LazyTensor;
  readonly shape: readonly number[];
  readonly dtype: DType;

  constructor(name: string, value: Tensor | LazyTensor) {
    if (!(value instanceof Tensor)) checkLazy(quote(name), value);
    this.name = name;
    this.value = value;
    this.shape = [...value.shape];
    this.dtype = value.dtype;
  }
}

export function cargoOf(tree: unknown, metadata: TextMetadata): Cargo {
  checkNotCheckpoint(tree);
  const items = new Map<Tensor | LazyTensor, Item>();
  const tensors = leavesOf(tree, isSavable, invalid).map(([name, value]): NamedItem => {
    const item = items.get(value) ?? new Item(name, value);
    items.set(value, item);
    return [name, item];
  });
  return { root: mapLeaves(tree, isSavable, (value) => items.get(value)), tensors, metadata };
}

/** For formats that hold only named tensors: refuses whatever flattening the tree would lose. */
export function flatItems({ root, tensors }: Cargo): readonly NamedItem[] {
  if (!(root instanceof Item) && !childrenOf(root)) {
    throw invalid(`expected a Map or a record of named tensors, not ${showValue(root)}`);
  }
  const isOther = (value: unknown): value is unknown =>
    !(value instanceof Item) && !childrenOf(value);
  const [other] = leavesOf(root, isOther, invalid);
  if (other) {
    const problem = `must be a tensor or { shape, dtype, read() }, not ${showValue(other[1])}`;
    throw invalid(`${quote(other[0])} ${problem}; only a .pt file holds other values`);
  }
  const names = new Set<string>();
  for (const [name] of tensors) {
    if (names.has(name)) throw invalid(`two tensors have the name ${quote(name)}; rename one`);
    names.add(name);
  }
  return tensors;
}

/** For formats with no place for it. `format` only describes a safetensors file, so it can go. */
export function checkNoMetadata({ metadata }: Cargo, extension: string): void {
  if (Object.keys(metadata).some((name) => name !== 'format')) {
    throw unsupported(`a ${extension} file has no metadata; leave it out, or save as .safetensors`);
  }
}

function checkNotCheckpoint(tree: unknown): void {
  if (!isRecord(tree) || !(Symbol.dispose in tree && 'value' in tree)) return;
  const [call, flat] = 'entries' in tree ? ['open', 'entries'] : ['load', 'tensors'];
  throw invalid(`this is the result of ${call}; pass its .${flat}, or its .value for the tree`);
}

function isSavable(value: unknown): value is Tensor | LazyTensor {
  if (typeof value !== 'object' || value === null) return false;
  return value instanceof Tensor || ('read' in value && typeof value.read === 'function');
}

function checkLazy(subject: string, { shape, dtype }: LazyTensor): void {
  checkDType(subject, dtype);
  const sizes = Array.isArray(shape) && shape.length <= MAX_DIMS ? [...shape] : undefined;
  if (!sizes?.every((size) => Number.isInteger(size) && size >= 0) || overflows({ shape, dtype })) {
    throw invalid(`${subject} needs a shape of up to ${MAX_DIMS} sizes, and under 2^53 bytes`);
  }
}
