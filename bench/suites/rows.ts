/** The words that the suites are written in. */
import { type DType, dtypeWidth } from 'tensorferry';
import { checkpointBytes } from '../checkpoints.js';
import { formatBytes } from '../format.js';
import {
  type Affine,
  type Batch,
  type Checkpoint,
  type Copy,
  type FileJob,
  type Goal,
  numel,
  type Operand,
  type Place,
  type ViewStep,
  viewedShape,
  type Workload,
} from '../workload.js';

export const [KiB, MiB, GiB] = [2 ** 10, 2 ** 20, 2 ** 30];

export const NO_STALL: Goal = { stall: 0.002 };
/** No slower than the fastest peer, beyond noise. */
export const LEVEL: Goal = { ratio: 0.95 };

export interface Sizing {
  /** Multiplies the bytes of every workload but the small calls. */
  scale: number;
  seed: string;
  /** How many the sweep has. */
  cases: number;
}

/** What a copy does, wherever its two ends are. */
export interface Change {
  label: string;
  shape: number[];
  from: DType;
  to?: DType;
  view?: (shape: number[]) => ViewStep[];
  affine?: (shape: number[]) => Affine;
}

export interface Route {
  from: Place;
  to: Place;
  into: Copy['into'];
}

export const WITHIN: Route = { from: 'device', to: 'device', into: 'existing' };
export const UPLOAD: Route = { ...WITHIN, from: 'host' };
export const DOWNLOAD: Route = { ...WITHIN, to: 'host' };

const permuted = (label: string, dims: number[]) => (shape: number[], from: DType) =>
  ({ label, shape, from, view: () => [{ op: 'permute', dims }] }) satisfies Change;
export const transposed = permuted('transpose', [1, 0]);
export const channelsLast = permuted('NCHW to NHWC', [0, 2, 3, 1]);
export const middleSwapped = permuted('swap the middle', [0, 2, 1, 3]);
export const reversed = (size: number) =>
  permuted('reverse', [5, 4, 3, 2, 1, 0])(Array(6).fill(size), 'float32');

export function flat(shape: number[], from: DType, to?: DType): Change {
  return { label: to ? 'cast' : 'flat', shape, from, to };
}

export const bytes = (nbytes: number) => flat([nbytes / 4], 'float32');

export function images(count: number, to: DType): Change {
  return { ...permuted('NHWC to NCHW', [0, 3, 1, 2])([count, 224, 224, 3], 'uint8'), to };
}

/**
 * Scales have so few bits that each product is exact. A peer that multiplies and then adds
 * therefore rounds once, as we do, and must give the same bits.
 */
export function normalised(count: number): Change {
  const [mean, std] = [
    [0.485, 0.456, 0.406],
    [0.229, 0.224, 0.225],
  ];
  const scale = std.map((one) => Math.round(2 ** 20 / (255 * one)) / 2 ** 20);
  const bias = std.map((one, channel) => Math.fround(-mean[channel] / one));
  const affine = () => ({ scale, bias, dim: 1 });
  return { ...images(count, 'float32'), label: 'normalise to NCHW', affine };
}

/** With a scale for each row, which bfloat16 holds exactly. */
export function dequantised(shape: number[]): Change {
  const affine = ([length]: number[]) => ({
    scale: Array.from({ length }, (_, row) => (1 + (row % 127)) / 1024),
    dim: 0,
  });
  return { label: 'dequantise', shape, from: 'float8_e4m3fn', to: 'bfloat16', affine };
}

export function middleThird(shape: number[], from: DType): Change {
  const view = ([, columns]: number[]): ViewStep[] => {
    const third = Math.ceil(columns / 3);
    return [{ op: 'slice', dim: 1, start: third, end: 2 * third, step: 1 }];
  };
  return { label: 'middle third', shape, from, view };
}

export function operand(shape: number[], dtype: DType, place: Place = 'device'): Operand {
  return { place, dtype, shape, offset: 0, view: [] };
}

/** A transfer counts its source's bytes; a copy within one place, those read and written. */
export function bytesMoved(from: Operand, to: Operand): number {
  const width = dtypeWidth(from.dtype) + (from.place === to.place ? dtypeWidth(to.dtype) : 0);
  return numel(viewedShape(from)) * width;
}

export function copy(change: Change, route: Route, scale: number, prefix = ''): Workload {
  const shape = scaled(change.shape, scale);
  const from = { ...operand(shape, change.from, route.from), view: change.view?.(shape) ?? [] };
  const to = operand(viewedShape(from), change.to ?? change.from, route.to);
  const nbytes = bytesMoved(from, to);
  const dtypes = change.to ? `${change.from} to ${change.to}` : change.from;
  const isPlain = shape.length === 1 && !change.to;
  const what = isPlain ? formatBytes(nbytes) : `${change.label} ${shape.join('x')} ${dtypes}`;
  return {
    name: prefix ? `${prefix}, ${what}` : what,
    operation: { kind: 'copy', from, to, into: route.into, affine: change.affine?.(shape) },
    nbytes,
  };
}

export function call(name: string, from: Operand, label = name): Workload {
  return { name: label, operation: { kind: 'call', name, from } };
}

/** `from` is the sources, stacked. */
export function batch(name: Batch['name'], from: Operand, to: Place, dim = 0): Workload {
  const [count, ...shape] = from.shape;
  const each = formatBytes(numel(shape) * dtypeWidth(from.dtype));
  const way = from.place === to ? '' : ` to the ${to}`;
  return {
    name: `${name} ${count} of ${each}${dim > 0 ? ` along dimension ${dim}` : ''}${way}`,
    operation: { kind: 'batch', name, from, to, dim },
    calls: 'both',
  };
}

export function file(kind: FileJob['kind'], checkpoint: Checkpoint): Workload {
  const { dtype, format, tensors = 1 } = checkpoint;
  const nbytes = checkpointBytes(checkpoint);
  const parts = tensors > 1 ? ` in ${tensors} tensors` : '';
  return {
    name: `${kind} ${formatBytes(nbytes)} ${dtype} ${format}${parts}`,
    operation: { kind, checkpoint },
    calls: 'async',
    nbytes,
  };
}

export function aiming(row: Workload, ...goals: Goal[]): Workload {
  return { ...row, goals: [...(row.goals ?? []), ...goals] };
}

/** Spreads the scale evenly over the dimensions, leaving short ones such as colour alone. */
export function scaled(shape: number[], scale: number): number[] {
  const isLong = (size: number) => size > 4;
  const factor = scale ** (1 / shape.filter(isLong).length);
  return shape.map((size) => (isLong(size) ? Math.max(2, Math.round(size * factor)) : size));
}
