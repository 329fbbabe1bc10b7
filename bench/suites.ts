/** The list of workloads. */
import { formatBytes } from './format.js';
import { checkpointBytes } from './inputs.js';
import {
  type BenchDType,
  type Checkpoint,
  numel,
  type Operand,
  type Operation,
  type Place,
  type Source,
  type ViewStep,
  viewedShape,
  WIDTHS,
  type Workload,
} from './workload.js';

const MiB = 2 ** 20;
const GiB = 2 ** 30;

/** `scale` multiplies the bytes of every workload but the small calls. */
export const SUITES = { gpu: gpuSuite, cpu: cpuSuite };

type Row = Omit<Workload, 'group'>;
type Into = 'new' | 'existing';

/** What a copy does, wherever its two ends are. */
interface Change {
  label: string;
  shape: number[];
  from: BenchDType;
  to?: BenchDType;
  view?: (shape: number[]) => ViewStep[];
}

const permuted = (label: string, dims: number[]) => (shape: number[], from: BenchDType) =>
  ({ label, shape, from, view: () => [{ op: 'permute', dims }] }) satisfies Change;
const transposed = permuted('transpose', [1, 0]);
const channelsLast = permuted('NCHW to NHWC', [0, 2, 3, 1]);
const channelsFirst = permuted('NHWC to NCHW', [0, 3, 1, 2]);
const middleSwapped = permuted('swap the middle', [0, 2, 1, 3]);
const reversed = (size: number) =>
  permuted('reverse', [5, 4, 3, 2, 1, 0])(Array(6).fill(size), 'float32');

function flat(shape: number[], from: BenchDType, to?: BenchDType): Change {
  return { label: to ? 'cast' : 'flat', shape, from, to };
}

function images(count: number, to: BenchDType): Change {
  return { ...channelsFirst([count, 224, 224, 3], 'uint8'), to };
}

function middleThird(shape: number[], from: BenchDType): Change {
  const view = ([, columns]: number[]): ViewStep[] => {
    const third = Math.ceil(columns / 3);
    return [{ op: 'slice', dim: 1, start: third, end: 2 * third, step: 1 }];
  };
  return { label: 'middle third', shape, from, view };
}

function gpuSuite(scale: number): Workload[] {
  const square = [16384, 16384];
  const bytes = (nbytes: number) => flat([nbytes / 4], 'float32');
  const upload = (change: Change, from: Place = 'host') =>
    named('upload', copy(change, scale, from, 'device', 'existing'));
  const download = (into: Into, to: Place = 'host') =>
    named(`download into ${into}`, copy(bytes(GiB), scale, 'device', to, into));
  const onDevice = (change: Change) => copy(change, scale, 'device', 'device', 'existing');
  const ceiling = onDevice(flat(square, 'float32'));
  const belowCeiling = (change: Change) => ({ ...onDevice(change), ceiling: ceiling.name });
  const large: Checkpoint = { nbytes: 4 * GiB * scale, dtype: 'bfloat16' };
  const small: Checkpoint = { nbytes: GiB * scale, dtype: 'float32' };

  const transfers = [
    upload(bytes(GiB)),
    upload(bytes(16 * MiB)),
    download('existing'),
    download('new'),
    upload(transposed([8192, 8192], 'float32')),
    upload(images(256, 'float16')),
  ];
  return grouped({
    Transfers: transfers,
    'Async transfers': transfers.map((row) => ({ ...row, async: true })),
    'Pinned transfers': [upload(bytes(GiB), 'pinned'), download('existing', 'pinned')],
    'Flat GPU copies': [
      ceiling,
      belowCeiling(flat(square, 'float32', 'bfloat16')),
      belowCeiling(flat(square, 'bfloat16', 'float8_e4m3fn')),
    ],
    'GPU copies': [
      flat(square, 'float16', 'float32'),
      flat(square, 'uint8', 'float16'),
      transposed(square, 'float32'),
      transposed(square, 'float16'),
      transposed(square, 'uint8'),
      transposed([10007, 9001], 'float32'),
      channelsLast([64, 256, 112, 112], 'float16'),
      images(1024, 'float16'),
      middleSwapped([16, 4096, 32, 128], 'float16'),
      middleThird([32768, 12288], 'float16'),
      reversed(24),
    ].map(belowCeiling),
    'Small calls': smallCalls().filter((row) => row.operation.kind !== 'transpose'),
    Checkpoints: [file('load', large), ...loadsOf(small), file('save', small), mainJob(small)],
    'First call': [file('load', large), download('new')].map((row) => ({
      ...row,
      measure: 'first',
    })),
    'Host memory added': [small, large].map((checkpoint) => ({
      ...file('load', checkpoint),
      measure: 'memory',
    })),
  });
}

function cpuSuite(scale: number): Workload[] {
  const square = [8192, 8192];
  const changes = [
    flat(square, 'float32'),
    flat(square, 'float32', 'bfloat16'),
    flat(square, 'float32', 'float16'),
    flat(square, 'float16', 'float32'),
    flat(square, 'uint8', 'float32'),
    flat(square, 'bfloat16', 'float8_e4m3fn'),
    transposed(square, 'float32'),
    transposed(square, 'float16'),
    transposed(square, 'uint8'),
    transposed([5003, 4099], 'float32'),
    channelsLast([16, 256, 112, 112], 'float32'),
    images(256, 'float32'),
    middleSwapped([4, 4096, 32, 128], 'float16'),
    reversed(20),
  ];
  const copies = (into: Into) =>
    changes.map((change) => copy(change, scale, 'device', 'device', into));
  const checkpoint: Checkpoint = { nbytes: GiB * scale, dtype: 'float32' };
  return grouped({
    'Into an existing tensor': copies('existing'),
    'Into a new tensor': copies('new'),
    'Small calls': smallCalls(),
    Checkpoints: [...loadsOf(checkpoint), file('save', checkpoint), mainJob(checkpoint)],
    'First call': [{ ...file('load', checkpoint), measure: 'first' }],
  });
}

function smallCalls(): Row[] {
  const shape = [8, 8];
  const from: Source = { place: 'device', dtype: 'float32', shape, view: [] };
  const operations: Record<string, Operation> = {
    'allocate and dispose': { kind: 'allocate', shape, dtype: 'float32' },
    'transposed view': { kind: 'transpose', from },
    'copy into existing': {
      kind: 'copy',
      from,
      to: { place: 'device', dtype: 'float32' },
      into: 'existing',
    },
    'cast into new': { kind: 'copy', from, to: { place: 'device', dtype: 'float16' }, into: 'new' },
  };
  return Object.entries(operations).map(([label, operation]) => ({
    name: `${label} ${shape.join('x')}`,
    operation,
    measure: 'warm',
  }));
}

/** A transfer counts its source's bytes; a copy within one place, those read and written. */
function copy(change: Change, scale: number, source: Place, target: Place, into: Into): Row {
  const shape = scaled(change.shape, scale);
  const from: Source = { place: source, dtype: change.from, shape, view: [] };
  from.view = change.view?.(shape) ?? [];
  const to: Operand = { place: target, dtype: change.to ?? change.from };
  const width = WIDTHS[from.dtype] + (source === target ? WIDTHS[to.dtype] : 0);
  const nbytes = numel(viewedShape(from)) * width;
  const dtypes = change.to ? `${change.from} to ${change.to}` : change.from;
  return {
    name: shape.length === 1 ? formatBytes(nbytes) : `${change.label} ${shape.join('x')} ${dtypes}`,
    operation: { kind: 'copy', from, to, into },
    measure: 'warm',
    nbytes,
  };
}

/** Spreads the scale evenly over the dimensions, leaving short ones such as colour alone. */
function scaled(shape: number[], scale: number): number[] {
  const isLong = (size: number) => size > 4;
  const factor = scale ** (1 / shape.filter(isLong).length);
  return shape.map((size) => (isLong(size) ? Math.max(2, Math.round(size * factor)) : size));
}

function file(kind: 'load' | 'save', checkpoint: Checkpoint): Row {
  const nbytes = checkpointBytes(checkpoint);
  return {
    name: `${kind} ${formatBytes(nbytes)} ${checkpoint.dtype}`,
    operation: { kind, checkpoint },
    measure: 'warm',
    async: true,
    nbytes,
  };
}

/** One safetensors file, and then the same tensors in each other form. */
function loadsOf(checkpoint: Checkpoint): Row[] {
  const single = file('load', checkpoint);
  const others = (['.pt', 'shards'] as const).map((form) => ({
    ...file('load', { ...checkpoint, form }),
    name: `${single.name} as ${form}`,
    ceiling: single.name,
  }));
  return [single, ...others];
}

function mainJob(checkpoint: Checkpoint): Row {
  const load = file('load', checkpoint);
  return {
    ...load,
    name: `${load.name}, to bfloat16, transpose, save`,
    operation: { kind: 'convert', checkpoint, dtype: 'bfloat16' },
  };
}

function named(prefix: string, row: Row): Row {
  return { ...row, name: `${prefix}, ${row.name}` };
}

function grouped(groups: Record<string, Row[]>): Workload[] {
  return Object.entries(groups).flatMap(([group, rows]) => rows.map((row) => ({ group, ...row })));
}
