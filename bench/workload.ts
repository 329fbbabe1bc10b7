/** A workload is plain data, which tensorferry and each peer turn into calls of their own. */
import type { DType } from 'tensorferry';

export const PEERS = {
  torch: 'PyTorch',
  numpy: 'NumPy',
  cupy: 'CuPy',
  jax: 'JAX',
  loop: 'Plain loop',
  tfjs: 'TensorFlow.js',
  jaxjs: 'jax-js',
  dd: 'dd',
};
export type PeerName = keyof typeof PEERS;
export const PEER_NAMES = Object.keys(PEERS) as PeerName[];

/**
 * Ordinary or page-locked host memory; the device under test; the next device of its backend; or
 * a device of another backend.
 */
export type Place = 'host' | 'pinned' | 'device' | 'neighbour' | 'foreign';

export type ViewStep =
  | { op: 'permute'; dims: number[] }
  | { op: 'slice'; dim: number; start: number; end: number; step: number }
  /** Always last, because PyTorch can only flip by copying. */
  | { op: 'flip'; dims: number[] };

/** A row-major tensor of `shape`, `offset` elements into its allocation, seen through `view`. */
export interface Operand {
  place: Place;
  dtype: DType;
  shape: number[];
  offset: number;
  view: ViewStep[];
}

export type Format = 'safetensors' | 'shards' | 'pt' | 'npy' | 'npz' | 'gguf' | 'raw';

export interface Checkpoint {
  /** The size to aim for: the model's width is rounded. */
  nbytes: number;
  dtype: DType;
  format: Format;
  /** This many equal vectors, in place of a model. */
  tensors?: number;
}

/** One value for each index of `dim`. */
export interface Affine {
  scale: number[];
  bias?: number[];
  dim: number;
}

export type Copy = {
  kind: 'copy';
  from: Operand;
  to: Operand;
  into: 'new' | 'existing';
  affine?: Affine;
};
/** An entry of each library's table of calls, which is given one tensor. */
export type Call = { kind: 'call'; name: string; from: Operand };
/** Its sources are separate tensors, one for each index of `from`'s first dimension. */
export type Batch = {
  kind: 'batch';
  name: 'moveAll' | 'copyAll' | 'cat' | 'stack';
  from: Operand;
  to: Place;
  /** For `cat` and `stack`. */
  dim: number;
};
/** An upload and a download, at once on two streams or one after the other. */
export type Duplex = { kind: 'duplex'; from: Operand; together: boolean };
/** A small async copy to the device, while large ones run on another stream. */
export type Beside = { kind: 'beside'; from: Operand; largeBytes: number; sameStorage: boolean };
export type FileJob = {
  /** `slices` reads half of each tensor. `convert` loads, casts, transposes matrices and saves. */
  kind: 'load' | 'slices' | 'save' | 'convert';
  checkpoint: Checkpoint;
};
/** The `tensorferry` command. INPUT and OUTPUT stand for paths. */
export type Shell = { kind: 'command'; args: string[]; checkpoint?: Checkpoint };
/** In a process of its own: the import, and with `firstTensor` the driver's start too. */
export type Start = { kind: 'import'; firstTensor: boolean };

export type Operation = Copy | Call | Batch | Duplex | Beside | FileJob | Shell | Start;

/** At least this many times as fast as a peer, by default the fastest. */
export type RatioGoal = { ratio: number; to?: PeerName };
export type Goal =
  | RatioGoal
  | { gigabytesPerSecond: number }
  | { seconds: number }
  | { stall: number }
  /** Of the baseline's speed. */
  | { share: number }
  | { anyOf: Goal[] };

export interface Workload {
  name: string;
  operation: Operation;
  /**
   * By default, the median of warm calls. `cold` drops the input from the page cache before each
   * call. The others are of one call in a fresh process: its time, or the memory that it adds.
   */
  measure?: 'cold' | 'first' | 'memory';
  /** Whether we make the blocking call, as by default, its Async twin, or each in turn. */
  calls?: 'async' | 'both';
  /** The bytes that one call counts for. With none, the figure is a time and not a rate. */
  nbytes?: number;
  /** What else the work is in proportion to. */
  count?: number;
  /** The name of an earlier row of the group, whose speed this one's is given as a share of. */
  baseline?: string;
  /** In place of the group's. */
  peers?: PeerName[];
  goals?: Goal[];
  note?: string;
}

export interface Group {
  title: string;
  rows: Workload[];
  peers: PeerName[];
  /** For the geometric mean of the rows. */
  means?: RatioGoal[];
  /** What the rows' baselines are, in a word or two. */
  baselines?: string;
  /** Shows only this many rows, the worst. */
  worst?: number;
  /** Multiplies the time spent on samples. */
  effort?: number;
  /** The contenders alternate this many times, so that a machine's drift touches all of them. */
  turns?: number;
  charted?: boolean;
}

export function numel(shape: readonly number[]): number {
  return shape.reduce((count, size) => count * size, 1);
}

export function viewedShape({ shape, view }: Pick<Operand, 'shape' | 'view'>): number[] {
  return view.reduce((sizes, step) => {
    if (step.op === 'permute') return step.dims.map((dim) => sizes[dim]);
    if (step.op === 'flip') return sizes;
    return sizes.with(step.dim, Math.ceil((step.end - step.start) / step.step));
  }, shape);
}
