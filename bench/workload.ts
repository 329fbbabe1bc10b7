/** A workload is plain data, which tensorferry and each peer turn into calls of their own. */

export const WIDTHS = { uint8: 1, float8_e4m3fn: 1, float16: 2, bfloat16: 2, float32: 4 };
export type BenchDType = keyof typeof WIDTHS;

/** Ordinary host memory, page-locked host memory, or the device under test. */
export type Place = 'host' | 'pinned' | 'device';

export type ViewStep =
  | { op: 'permute'; dims: number[] }
  | { op: 'slice'; dim: number; start: number; end: number; step: number };

export interface Operand {
  place: Place;
  dtype: BenchDType;
}

/** A row-major tensor of `shape`, seen through `view`. */
export interface Source extends Operand {
  shape: number[];
  view: ViewStep[];
}

export interface Checkpoint {
  /** The size to aim for: the model's width is rounded. */
  nbytes: number;
  dtype: BenchDType;
  /** What a load reads in place of one safetensors file. */
  form?: '.pt' | 'shards';
}

export type Operation =
  /** The destination is row-major. */
  | { kind: 'copy'; from: Source; to: Operand; into: 'new' | 'existing' }
  | { kind: 'allocate'; shape: number[]; dtype: BenchDType }
  | { kind: 'transpose'; from: Source }
  | { kind: 'load' | 'save'; checkpoint: Checkpoint }
  /** Loads, casts every tensor, transposes every matrix, and saves. */
  | { kind: 'convert'; checkpoint: Checkpoint; dtype: BenchDType };

export interface Workload {
  group: string;
  name: string;
  operation: Operation;
  /** The median of warm calls; or in a fresh process, the first call's time or added memory. */
  measure: 'warm' | 'first' | 'memory';
  /** Uses our Async twin. Peers have none, so their blocking figure stands beside it. */
  async?: boolean;
  /** The bytes that one call counts for. With none, the figure is a time and not a rate. */
  nbytes?: number;
  /** The name of an earlier workload whose rate is the most that this one could reach. */
  ceiling?: string;
}

export function numel(shape: readonly number[]): number {
  return shape.reduce((count, size) => count * size, 1);
}

export function viewedShape({ shape, view }: Source): number[] {
  return view.reduce(
    (sizes, step) =>
      step.op === 'permute'
        ? step.dims.map((dim) => sizes[dim])
        : sizes.with(step.dim, Math.ceil((step.end - step.start) / step.step)),
    shape,
  );
}
