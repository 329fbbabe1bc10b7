// Tensors that share bytes are moved as the one run of bytes that covers them, and viewed again.
import type { Region } from '../copy/region.js';
import { dtypeWidth } from '../dtype.js';
import { Layout, sameNumbers } from '../layout/layout.js';
import { hasFormat, type MemoryFormat } from '../layout/memory-format.js';
import type { Order } from './produce.js';
import { Tensor } from './tensor.js';

/** One tensor, and what `to` would make of it alone. */
interface Move {
  readonly index: number;
  readonly src: Region;
  readonly order: Order;
  /** Its elements change by where they are, or its strides lack the format that was asked for. */
  readonly reshaped: boolean;
}

/** Moves that one new tensor serves. With `views`, each is a view of it. */
export interface Tie {
  readonly order: Order;
  readonly moves: readonly Move[];
  readonly views?: readonly Layout[];
}

/** Each order has one source. Undefined if no two of those have one storage. */
export function tiesAmong(
  orders: readonly Order[],
  format: MemoryFormat = 'preserve',
): Tie[] | undefined {
  if (new Set(orders.map(({ parts }) => parts[0].src.memory)).size === orders.length)
    return undefined;
  const moves = orders.map((order, index): Move => {
    const [{ src, scaling }] = order.parts;
    const inFormat = format === 'preserve' || hasFormat('moveAll', src.layout, format);
    return { index, src, order, reshaped: !inFormat || scaling?.dim !== undefined };
  });
  return groupBy(moves, ({ src }) => src.memory)
    .flatMap((sharers) => groupBy(sharers, kindOf))
    .flatMap(overlapping)
    .map((tied) => (tied.every((move) => isSameView(move, tied[0])) ? alike(tied) : covered(tied)));
}

/** Gives each move an owner of its own, in place of the one that was made for its tie. */
export function shareOut(ties: readonly Tie[], made: readonly Tensor[]): Tensor[] {
  const results = new Array<Tensor>(ties.reduce((sum, { moves }) => sum + moves.length, 0));
  for (const [at, { order: whole, moves, views }] of ties.entries()) {
    const { storage, layout } = made[at];
    const stayed = storage === whole.unchanged?.storage;
    for (const [which, { index, src, order }] of moves.entries()) {
      const view = stayed ? src.layout : (views?.[which] ?? layout);
      results[index] = new Tensor(storage, view, order.dtype).own(undefined);
    }
    made[at].dispose();
  }
  return results;
}

/** Bytes that are not cast stay tied whatever their dtypes. A view that is reshaped ties only with itself. */
function kindOf(move: Move): string {
  const { src, reshaped } = move;
  if (reshaped) return `${src.dtype} ${src.layout}`;
  return keepsBytes(move) ? 'bytes' : src.dtype;
}

const keepsBytes = ({ src, order }: Move): boolean =>
  src.dtype === order.dtype && !order.parts[0].scaling;

function groupBy<Key>(moves: readonly Move[], keyOf: (move: Move) => Key): Move[][] {
  const groups = new Map<Key, Move[]>();
  for (const move of moves) {
    const key = keyOf(move);
    const group = groups.get(key);
    if (group) group.push(move);
    else groups.set(key, [move]);
  }
  return [...groups.values()];
}

const lowOf = ({ src }: Move): number => src.layout.start * dtypeWidth(src.dtype);
const highOf = ({ src }: Move): number => src.layout.end * dtypeWidth(src.dtype);

function overlapping(moves: Move[]): Move[][] {
  const groups: Move[][] = [];
  let reached = 0;
  for (const move of moves.sort((a, b) => lowOf(a) - lowOf(b) || highOf(a) - highOf(b))) {
    if (lowOf(move) >= reached) groups.push([]);
    groups[groups.length - 1].push(move);
    reached = Math.max(reached, highOf(move));
  }
  return groups;
}

const isSameView = ({ src: a }: Move, { src: b }: Move): boolean =>
  a.dtype === b.dtype &&
  a.layout.offset === b.layout.offset &&
  sameNumbers(a.layout.shape, b.layout.shape) &&
  sameNumbers(a.layout.strides, b.layout.strides);

const alike = (moves: readonly Move[]): Tie => ({ order: moves[0].order, moves });

/** The moves are sorted by their first bytes. */
function covered(moves: readonly Move[]): Tie {
  const [first] = moves;
  const cast = !keepsBytes(first);
  const [from, dtype] = cast ? [first.src.dtype, first.order.dtype] : (['uint8', 'uint8'] as const);
  const widest = moves.reduce((most, { src }) => Math.max(most, dtypeWidth(src.dtype)), 1);
  const low = lowOf(first) - (lowOf(first) % widest);
  const high = moves.reduce((most, move) => Math.max(most, highOf(move)), 0);
  const shape = [(high - low) / dtypeWidth(from)];
  const layout = Layout.rowMajor(shape);
  const run = Layout.rowMajor(shape, low / dtypeWidth(from));
  const src = { memory: first.src.memory, layout: run, dtype: from };
  const views = moves.map(({ src }) => {
    const { shape, strides, offset } = src.layout;
    return new Layout(shape, strides, offset - low / dtypeWidth(src.dtype));
  });
  const parts = [{ ...first.order.parts[0], src, dst: layout }];
  return { order: { layout, dtype, parts, unchanged: first.order.unchanged }, moves, views };
}
