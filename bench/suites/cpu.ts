import type { Checkpoint, Group, Workload } from '../workload.js';
import {
  batches,
  bulkCalls,
  casts,
  coldLoads,
  formats,
  growth,
  otherCalls,
  processes,
  SMALL_CALLS,
  sizes,
  timed,
  together,
} from './common.js';
import {
  aiming,
  channelsLast,
  copy,
  dequantised,
  file,
  flat,
  GiB,
  images,
  KiB,
  LEVEL,
  MiB,
  middleSwapped,
  normalised,
  reversed,
  type Sizing,
  transposed,
  WITHIN,
} from './rows.js';
import { sweep } from './sweep.js';

const SQUARE = [8192, 8192];
const CHANGES = [
  flat(SQUARE, 'float32'),
  flat(SQUARE, 'float32', 'bfloat16'),
  flat(SQUARE, 'float32', 'float16'),
  flat(SQUARE, 'float16', 'float32'),
  flat(SQUARE, 'uint8', 'float32'),
  flat(SQUARE, 'bfloat16', 'float8_e4m3fn'),
  transposed(SQUARE, 'float32'),
  transposed(SQUARE, 'float16'),
  transposed(SQUARE, 'uint8'),
  transposed([5003, 4099], 'float32'),
  channelsLast([16, 256, 112, 112], 'float32'),
  images(256, 'float32'),
  middleSwapped([4, 4096, 32, 128], 'float16'),
  reversed(20),
];

/** These groups judge each row from a few milliseconds, in which a shared host's speed may halve. */
const alternating = (group: Group): Group => ({ ...group, turns: 5 });

export function cpuSuite(sizing: Sizing): Group[] {
  const { scale } = sizing;
  const peers: Group['peers'] = ['torch', 'numpy'];
  const copies = (title: string, into: 'existing' | 'new', ratio: number): Group => ({
    title,
    rows: CHANGES.map((change) => aiming(copy(change, { ...WITHIN, into }, scale), LEVEL)),
    peers,
    means: [{ ratio }],
    effort: 0.7,
    charted: true,
  });
  const model: Checkpoint = { nbytes: GiB * scale, dtype: 'float32', format: 'safetensors' };
  const first = (row: Workload): Workload => ({ ...row, measure: 'first' });

  return [
    copies('Into an existing tensor', 'existing', 2),
    copies('Into a new tensor', 'new', 4),
    {
      title: 'Small calls',
      rows: Object.values(SMALL_CALLS).map((row) =>
        aiming(row, { ratio: 3, to: 'torch' }, { ratio: 0.95, to: 'numpy' }),
      ),
      peers,
      charted: true,
    },
    javaScript(scale),
    {
      title: 'Scaled copies',
      rows: [normalised(256), dequantised(SQUARE)].map((change) => copy(change, WITHIN, scale)),
      peers,
      charted: true,
    },
    { ...batches(scale, 'device', []), effort: 2 },
    alternating(
      sweep(sizing, {
        sizes: [128 * MiB, 8 * MiB, 256 * KiB],
        lineBytes: 64,
        peers,
        wholeLineGoals: [],
      }),
    ),
    alternating(casts(64 * MiB * scale, [], peers)),
    sizes(scale, { copy: WITHIN }),
    { ...otherCalls(), effort: 1 },
    bulkCalls(scale),
    together(scale, []),
    growth(scale, WITHIN),
    { ...formats(model, scale), effort: 1, charted: true },
    {
      title: 'First call',
      rows: [file('load', model), copy(CHANGES[6], { ...WITHIN, into: 'new' }, scale)].map(first),
      peers: ['torch'],
    },
    processes(model),
    coldLoads(model),
  ];
}

/** Only we and the loop can write into an existing tensor, so the other rows make a new one. */
function javaScript(scale: number): Group {
  const intoNew = [
    normalised(64),
    flat([4096, 4096], 'uint8', 'float32'),
    transposed([4096, 4096], 'float32'),
    channelsLast([16, 64, 112, 112], 'float32'),
  ].map((change) => copy(change, { ...WITHIN, into: 'new' }, scale));
  const reusing = aiming(copy(normalised(64), WITHIN, scale, 'into existing'), { ratio: 4 });
  const rows: Workload[] = [{ ...reusing, peers: ['loop'] }, ...intoNew];
  return {
    title: 'JavaScript',
    rows: rows.map(timed),
    peers: ['loop', 'tfjs', 'jaxjs'],
    charted: true,
  };
}
