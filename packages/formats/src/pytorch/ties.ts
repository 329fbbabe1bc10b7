// Chooses the storages of a checkpoint that is being saved.
//
// Tensors that share memory share a storage in the file, and a storage holds only elements that a
// saved tensor can see: a slice does not carry the rest of its parent with it. Views without gaps
// that touch or overlap make one run, and any view inside a run uses it. Each other view is packed,
// together with the views of exactly the same elements, such as its transpose.
import { type Storage, Tensor } from '@tensorferry/core';
import { rowMajorStrides } from '../format.js';
import { Item } from '../item.js';

/** Where an item lies in the file's storages. */
export interface Place {
  readonly storage: number;
  readonly offset: number;
  readonly strides: readonly number[];
}

export interface Ties {
  /** Each is written row-major. */
  readonly storages: Item[];
  readonly places: Map<Item, Place>;
}

/** The elements that a view sees, whatever the order of its dimensions. */
interface Footprint {
  readonly item: Item;
  readonly tensor: Tensor;
  /** The dimensions that move through memory, longest stride first. */
  readonly dims: readonly number[];
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  /** Past its last element. It is infinite if a stride is negative, which PyTorch cannot keep. */
  readonly end: number;
  readonly dense: boolean;
}

interface Run {
  readonly first: Footprint;
  readonly start: number;
  end: number;
}

export function tie(items: Iterable<Item>): Ties {
  const ties: Ties = { storages: [], places: new Map() };
  const viewsOfMemory = new Map<Storage, Item[]>();
  for (const item of items) {
    const { value, shape } = item;
    if (value instanceof Tensor && value.numel > 0) {
      if (!viewsOfMemory.get(value.storage)?.push(item)) viewsOfMemory.set(value.storage, [item]);
    } else placeAlone(item, rowMajorStrides(shape), ties);
  }
  for (const items of viewsOfMemory.values()) {
    const first = items[0].value as Tensor;
    if (items.length === 1 && first.isContiguous()) {
      placeAlone(items[0], first.strides.map(Math.abs), ties);
      continue;
    }
    const views = items.map((item) => footprintOf(item, item.value as Tensor));
    // PyTorch gives a storage one dtype.
    for (const dtype of new Set(views.map(({ item }) => item.dtype))) {
      const alike = views.filter(({ item }) => item.dtype === dtype);
      placeViews(alike, ties);
    }
  }
  return ties;
}

function placeAlone(item: Item, strides: readonly number[], { storages, places }: Ties): void {
  places.set(item, { storage: storages.push(item) - 1, offset: 0, strides });
}

function footprintOf(item: Item, tensor: Tensor): Footprint {
  const dims = [...tensor.shape.keys()]
    .filter((dim) => tensor.shape[dim] > 1 && tensor.strides[dim] !== 0)
    .sort((a, b) => Math.abs(tensor.strides[b]) - Math.abs(tensor.strides[a]));
  const shape = dims.map((dim) => tensor.shape[dim]);
  const strides = dims.map((dim) => tensor.strides[dim]);
  const end = strides.reduce(
    (reach, stride, at) => reach + (stride < 0 ? Infinity : (shape[at] - 1) * stride),
    tensor.offset + 1,
  );
  const dense = rowMajorStrides(shape).every((stride, at) => stride === strides[at]);
  return { item, tensor, dims, shape, strides, end, dense };
}

function placeViews(views: Footprint[], ties: Ties): void {
  views.sort((a, b) => a.tensor.offset - b.tensor.offset);
  const runs = runsOf(views);
  const firstStorage = ties.storages.length;
  for (const { first, start, end } of runs) {
    ties.storages.push(
      new Item(first.item.name, first.tensor.asStrided([end - start], [1], start)),
    );
  }
  const packed = new Map<string, number>();
  let at = 0;
  for (const view of views) {
    const { offset, strides } = view.tensor;
    while (at < runs.length && runs[at].end <= offset) at++;
    const run = runs.at(at);
    const place =
      run && run.start <= offset && view.end <= run.end
        ? { storage: firstStorage + at, offset: offset - run.start, strides: strides.map(Math.abs) }
        : pack(view, packed, ties);
    ties.places.set(view.item, place);
  }
}

function runsOf(inOrder: readonly Footprint[]): Run[] {
  const runs: Run[] = [];
  for (const view of inOrder.filter(({ dense }) => dense)) {
    const run = runs.at(-1);
    if (run && view.tensor.offset <= run.end) run.end = Math.max(run.end, view.end);
    else runs.push({ first: view, start: view.tensor.offset, end: view.end });
  }
  return runs;
}

function pack(view: Footprint, packed: Map<string, number>, { storages }: Ties): Place {
  const { item, tensor, dims, shape, strides } = view;
  const key = `${tensor.offset} ${shape} ${strides}`;
  const storage =
    packed.get(key) ?? storages.push(new Item(item.name, tensor.asStrided(shape, strides))) - 1;
  packed.set(key, storage);
  const steps = rowMajorStrides(shape);
  const strideOf = (size: number, dim: number) => steps[dims.indexOf(dim)] ?? (size === 1 ? 1 : 0);
  return { storage, offset: 0, strides: tensor.shape.map(strideOf) };
}
