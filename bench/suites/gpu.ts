/** The targets in GB/s and in seconds are those of an H100 on PCIe 5 with 16 cores. */
import type { Checkpoint, Goal, Group, Workload } from '../workload.js';
import {
  batches,
  bulkCalls,
  casts,
  coldLoads,
  formats,
  growth,
  LAUNCH,
  otherCalls,
  processes,
  SMALL_CALLS,
  sizes,
  together,
} from './common.js';
import {
  aiming,
  bytes,
  type Change,
  channelsLast,
  copy,
  DOWNLOAD,
  dequantised,
  file,
  flat,
  GiB,
  images,
  LEVEL,
  MiB,
  middleSwapped,
  middleThird,
  NO_STALL,
  normalised,
  type Route,
  reversed,
  type Sizing,
  transposed,
  UPLOAD,
  WITHIN,
} from './rows.js';
import { sweep } from './sweep.js';

const SQUARE = [16384, 16384];
const NEAR_FLAT: Goal = { share: 0.75 };
const DOWNLOAD_NEW: Route = { ...DOWNLOAD, into: 'new' };

const rate = (gigabytesPerSecond: number): Goal => ({ gigabytesPerSecond });

export function gpuSuite(sizing: Sizing): Group[] {
  const { scale } = sizing;
  const large: Checkpoint = { nbytes: 4 * GiB * scale, dtype: 'bfloat16', format: 'safetensors' };
  const model: Checkpoint = { ...large, nbytes: 512 * MiB * scale, dtype: 'float32' };
  return [
    transfers(scale),
    pinnedTransfers(scale),
    ...copies(scale),
    {
      title: 'Small calls',
      rows: [
        aiming(SMALL_CALLS.allocate, { seconds: 0.5e-6 }),
        aiming(SMALL_CALLS.copy, { seconds: 3.3e-6 }),
        aiming(SMALL_CALLS.cast, { seconds: 3.8e-6 }),
        aiming(LAUNCH, { seconds: 3.5e-6 }),
      ],
      peers: ['torch', 'cupy'],
      charted: true,
    },
    batches(scale, 'host', [{ seconds: 0.0013 }]),
    {
      title: 'Scaled copies',
      rows: [
        copy(normalised(1024), WITHIN, scale),
        copy(dequantised(SQUARE), WITHIN, scale),
        copy(normalised(256), UPLOAD, scale, 'upload'),
      ],
      peers: ['torch', 'jax'],
      effort: 0.4,
      charted: true,
    },
    checkpoints(large),
    firstCalls(large, scale),
    sweep(sizing, {
      sizes: [256 * MiB, 256 * MiB, 256 * MiB, GiB],
      lineBytes: 128,
      peers: ['torch'],
      wholeLineGoals: [NEAR_FLAT],
    }),
    together(scale, ['host', 'pinned']),
    growth(scale, UPLOAD),
    formats(model, scale),
    processes(model),
    coldLoads(model),
    routes(scale),
    sizes(scale, { upload: UPLOAD, download: DOWNLOAD, 'on the device': WITHIN }),
    otherCalls(),
    bulkCalls(scale),
    casts(256 * MiB * scale, [NEAR_FLAT], ['torch']),
  ];
}

function transfers(scale: number): Group {
  const upload = (change: Change) => copy(change, UPLOAD, scale, 'upload');
  const download = (route: Route) => copy(bytes(GiB), route, scale, `download into ${route.into}`);
  const rows: Workload[] = [
    { ...aiming(upload(bytes(GiB)), rate(45)), peers: ['torch', 'cupy', 'jax'] },
    { ...aiming(upload(bytes(16 * MiB)), rate(35)), peers: ['torch', 'cupy', 'jax'] },
    aiming(download(DOWNLOAD), rate(45)),
    aiming(download(DOWNLOAD_NEW), rate(45)),
    aiming(upload(transposed([8192, 8192], 'float32')), rate(40)),
    aiming(upload(images(256, 'float16')), rate(30)),
  ];
  return {
    title: 'Transfers',
    rows: rows.map((row) => ({ ...aiming(row, NO_STALL), calls: 'both' })),
    peers: ['torch', 'cupy'],
    effort: 0.7,
    charted: true,
  };
}

function pinnedTransfers(scale: number): Group {
  const rows = [
    copy(bytes(GiB), { ...UPLOAD, from: 'pinned' }, scale, 'upload'),
    copy(bytes(GiB), { ...DOWNLOAD, to: 'pinned' }, scale, 'download'),
  ].map((row) => aiming(row, { ratio: 0.98 }));
  return { title: 'Pinned transfers', rows, peers: ['torch'], charted: true };
}

function copies(scale: number): Group[] {
  const ceiling = copy(flat(SQUARE, 'float32'), WITHIN, scale);
  const below = (change: Change, goal: Goal) =>
    aiming({ ...copy(change, WITHIN, scale), baseline: ceiling.name }, goal);
  const common = { baselines: 'flat', effort: 0.4, charted: true };
  const narrowing = [
    flat(SQUARE, 'float32', 'bfloat16'),
    flat(SQUARE, 'bfloat16', 'float8_e4m3fn'),
  ];
  const changes = [
    flat(SQUARE, 'float16', 'float32'),
    flat(SQUARE, 'uint8', 'float16'),
    transposed(SQUARE, 'float32'),
    transposed(SQUARE, 'float16'),
    transposed(SQUARE, 'uint8'),
    transposed([10007, 9001], 'float32'),
    channelsLast([64, 256, 112, 112], 'float16'),
    images(1024, 'float16'),
    middleSwapped([16, 4096, 32, 128], 'float16'),
    middleThird([32768, 12288], 'float16'),
    reversed(24),
  ];
  return [
    {
      title: 'Flat GPU copies',
      rows: [ceiling, ...narrowing.map((change) => below(change, LEVEL))],
      peers: ['torch'],
      ...common,
    },
    {
      title: 'GPU copies',
      rows: [{ ...ceiling, peers: [] }, ...changes.map((change) => below(change, NEAR_FLAT))],
      peers: ['torch', 'jax'],
      means: [
        { ratio: 3, to: 'torch' },
        { ratio: 1, to: 'jax' },
      ],
      ...common,
    },
  ];
}

function checkpoints(large: Checkpoint): Group {
  const beatsTorchOrNearsDisk: Goal = {
    anyOf: [
      { ratio: 2, to: 'torch' },
      { ratio: 0.9, to: 'dd' },
    ],
  };
  const rows: Workload[] = [
    aiming(file('load', large), rate(45), NO_STALL),
    aiming(file('load', { ...large, format: 'pt' }), rate(45), NO_STALL),
    { ...aiming(file('save', large), beatsTorchOrNearsDisk, NO_STALL), peers: ['torch', 'dd'] },
  ];
  return { title: 'Checkpoints', rows, peers: ['torch'], effort: 0.5, charted: true };
}

function firstCalls(large: Checkpoint, scale: number): Group {
  const load = file('load', large);
  const transpose = copy(transposed([8192, 8192], 'float16'), WITHIN, scale);
  const rows: Workload[] = [
    load,
    aiming(copy(bytes(GiB), DOWNLOAD_NEW, scale, 'download into new'), rate(20)),
    // Compiling a kernel takes 40 ms and more.
    aiming({ ...transpose, nbytes: undefined, peers: ['torch', 'jax'] }, { seconds: 0.02 }),
    { ...load, name: `host memory to ${load.name}`, measure: 'memory', peers: [] },
  ];
  return {
    title: 'First call',
    rows: rows.map((row) => ({ measure: 'first', ...row })),
    peers: ['torch'],
  };
}

/** Those that the groups above do not take. */
function routes(scale: number): Group {
  const [plain, turned] = [bytes(256 * MiB), transposed([8192, 8192], 'float32')];
  const cast = flat([8192, 8192], 'float32', 'float16');
  const toNeighbour: Route = { ...WITHIN, to: 'neighbour' };
  const rows = [
    copy(cast, UPLOAD, scale, 'upload'),
    copy(middleThird([8192, 24576], 'float16'), UPLOAD, scale, 'upload'),
    copy(cast, DOWNLOAD, scale, 'download'),
    copy(turned, DOWNLOAD, scale, 'download'),
    { ...copy(plain, toNeighbour, scale, 'to another device'), peers: [] },
    { ...copy(turned, toNeighbour, scale, 'to another device'), peers: [] },
    {
      ...copy(bytes(64 * MiB), { ...WITHIN, to: 'foreign' }, scale, 'to the simulator'),
      peers: [],
    },
  ];
  return {
    title: 'Routes',
    rows: rows.map((row) => ({ ...row, calls: 'both' })),
    peers: ['torch'],
    effort: 0.3,
  };
}
