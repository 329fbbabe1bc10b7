/** The groups that the CPU and the GPU suites both have. */
import { DTYPES, type DType, dtypeWidth } from 'tensorferry';
import { formatBytes } from '../format.js';
import type { Checkpoint, Goal, Group, Operand, Workload } from '../workload.js';
import {
  aiming,
  batch,
  bytes,
  call,
  copy,
  file,
  flat,
  GiB,
  KiB,
  LEVEL,
  MiB,
  NO_STALL,
  operand,
  type Route,
  scaled,
  WITHIN,
} from './rows.js';

const SMALL = operand([8, 8], 'float32');
const VIEWS = 'permute slice select narrow flip expand squeeze unsqueeze view asStrided bitcast';
const CASTABLE = DTYPES.filter((dtype) => !/fnu|x2/.test(dtype));
/** Ten times the work may cost ten times as much, and noise. */
const LINEAR: Goal = { share: 0.8 };
/** More than one direction of a link can carry, by more than noise. */
const BOTH_WAYS: Goal = { share: 1.3 };
/** A fifth of what the large copy takes at 50 GB/s. */
const NOT_QUEUED: Goal = { seconds: 0.001 };

const both = (row: Workload): Workload => ({ ...row, calls: 'both' });
const asyncOnly = (row: Workload): Workload => ({ ...row, calls: 'async' });
const turned = (from: Operand): Operand => ({ ...from, view: [{ op: 'permute', dims: [1, 0] }] });
export const timed = (row: Workload): Workload => ({ ...row, nbytes: undefined });

export const SMALL_CALLS = {
  allocate: call('empty', SMALL, 'allocate and dispose 8x8'),
  view: call('transpose', SMALL, 'transposed view 8x8'),
  copy: { ...timed(copy(flat([8, 8], 'float32'), WITHIN, 1)), name: 'copy into existing 8x8' },
  cast: {
    ...timed(copy(flat([8, 8], 'float32', 'float16'), { ...WITHIN, into: 'new' }, 1)),
    name: 'cast into new 8x8',
  },
};

export const LAUNCH = call('launch', SMALL, 'launch a cached kernel');

/** `origin` is where the tensors that are moved start. */
export function batches(scale: number, origin: Operand['place'], moveGoals: Goal[]): Group {
  const small = operand([Math.ceil(1000 * Math.sqrt(scale)), KiB], 'float32');
  const frames = operand(scaled([64, 224, 224, 3], scale), 'uint8', origin);
  const rows = [
    aiming(batch('moveAll', { ...small, place: origin }, 'device'), ...moveGoals),
    ...(origin === 'device' ? [] : [batch('moveAll', small, origin)]),
    batch('copyAll', small, 'device'),
    batch('cat', small, 'device'),
    batch('cat', operand([4, ...scaled([8192, 1024], scale)], 'float32'), 'device', 1),
    batch('stack', frames, 'device'),
  ];
  return { title: 'Batches', rows, peers: ['torch'], effort: 0.5, charted: true };
}

export function otherCalls(): Group {
  const on = (from: Operand, names: string) => names.split(' ').map((name) => call(name, from));
  const onHost: Operand = { ...SMALL, place: 'host' };
  const rows = [
    ...on(SMALL, 'zeros full'),
    call('tensor from arrays', SMALL),
    call('tensor from a typed array', SMALL),
    ...on(onHost, 'fromBuffer data'),
    ...on(
      SMALL,
      `${VIEWS} clone retain scope withDevice withStream memoryStats routeOf fromSegment`,
    ),
    ...on(SMALL, 'createStream storage.resize'),
    ...on(turned(SMALL), 'contiguous reshape'),
    ...on(SMALL, 'fill toArray toTypedArray toBytes withSegment event synchronize').map(both),
    both(call('item', operand([1], 'float32'))),
    ...['share and receive', 'DLPack and back', 'toIpc', 'launch', 'cached compileKernel'].map(
      (name) => both(call(name, SMALL)),
    ),
    ...[call('withData', onHost), call('emptyAll', SMALL)].map(asyncOnly),
  ];
  return { title: 'Other calls on 8x8', rows, peers: ['torch'], worst: 8, effort: 0.3 };
}

/** Calls other than copies, on tensors large enough that the bytes are what counts. */
export function bulkCalls(scale: number): Group {
  const sized = (name: string, shape: number[], label = name, view = (from: Operand) => from) => {
    const from = view(operand(scaled(shape, scale), 'float32'));
    const nbytes = 4 * from.shape[0] * from.shape[1];
    return { ...call(name, from, `${label}, ${formatBytes(nbytes)}`), nbytes };
  };
  const [large, nested] = [
    [8192, 8192],
    [1024, 1024],
  ];
  const rows = [
    sized('zeros', large),
    both(sized('fill', large)),
    sized('clone', large),
    sized('contiguous', large, 'contiguous of a transpose', turned),
    both(sized('resize', [1024, 16384], 'resize, a row at a time')),
    sized('tensor from arrays', nested),
    sized('tensor from a typed array', [4096, 4096]),
    both(sized('toArray', nested)),
    both(sized('toTypedArray', [4096, 4096])),
  ];
  return { title: 'Bulk calls', rows, peers: ['torch'], effort: 0.3 };
}

/** Each route at each size. The sizes under a MiB are not scaled, and are given as times. */
export function sizes(scale: number, routes: Record<string, Route>): Group {
  const rows = Object.entries(routes).flatMap(([label, route]) =>
    [64, 4 * KiB, 256 * KiB, 4 * MiB, 64 * MiB, 4 * GiB].map((size) => {
      const change = bytes(route.from === route.to ? size / 2 : size);
      if (size < MiB) return both(timed(copy(change, route, 1, label)));
      const row = copy(change, route, scale, label);
      return size < GiB ? both(row) : row;
    }),
  );
  return { title: 'Sizes', rows, peers: ['torch'], effort: 0.3 };
}

/** Every pair, each reading and writing `nbytes` in all. */
export function casts(nbytes: number, goals: Goal[], peers: Group['peers']): Group {
  const baseline = { ...copy(bytes(nbytes / 2), WITHIN, 1, 'flat'), peers: [] };
  const isComplex = (dtype: DType) => dtype.startsWith('complex');
  const rows = CASTABLE.flatMap((from) =>
    CASTABLE.filter((to) => to !== from && (isComplex(to) || !isComplex(from))).map((to) => {
      const count = Math.ceil(nbytes / (dtypeWidth(from) + dtypeWidth(to)));
      const row = copy(flat([count], from, to), WITHIN, 1);
      return {
        ...row,
        name: `${from} to ${to}`,
        baseline: baseline.name,
        goals: [LEVEL, ...goals],
      };
    }),
  );
  const summary = { baselines: 'flat', worst: 5, effort: 0.05, charted: true };
  return { title: 'Casts', rows: [baseline, ...rows], peers, ...summary };
}

export function together(scale: number, hosts: Operand['place'][]): Group {
  const largeBytes = Math.ceil(256 * MiB * scale);
  const duplex = hosts.flatMap((place) => {
    const from = operand([largeBytes], 'uint8', place);
    const name = (at: string) => `${formatBytes(largeBytes)} each way, ${place} memory, ${at}`;
    return [false, true].map(
      (together): Workload => ({
        name: name(together ? 'at once' : 'in turn'),
        operation: { kind: 'duplex', from, together },
        nbytes: 2 * largeBytes,
        baseline: together ? name('in turn') : undefined,
        goals: together ? [BOTH_WAYS] : [],
        peers: ['torch'],
      }),
    );
  });
  const alone = timed(copy(flat([4 * KiB], 'uint8'), { ...WITHIN, from: 'host' }, 1, 'alone'));
  const from = operand([4 * KiB], 'uint8', 'host');
  const beside = [false, true].map(
    (sameStorage): Workload => ({
      name: `4 KiB beside ${formatBytes(largeBytes)}, in ${sameStorage ? 'one storage' : 'two storages'}`,
      operation: { kind: 'beside', from, largeBytes, sameStorage },
      baseline: alone.name,
      goals: [NOT_QUEUED],
    }),
  );
  const rows = [...duplex, alone, ...beside].map(asyncOnly);
  return { title: 'Copies at once', rows, peers: [], baselines: 'one at a time', effort: 0.3 };
}

export function growth(scale: number, route: Route): Group {
  const rowsOf = (name: string, width: number) => (count: number) =>
    call(name, operand([count, width], 'uint8'), `${count} ${name}`);
  const many = (count: number) => timed(file('load', manyTensors(count)));
  const tenfold = (usual: number, rowFor: (count: number) => Workload): Workload[] => {
    const [once, more] = [1, 10].map((times) => {
      const count = times * Math.ceil(usual * scale);
      return { ...rowFor(count), count };
    });
    return [{ ...once, peers: [] }, aiming({ ...more, baseline: once.name }, LINEAR)];
  };
  const inMemory = (row: Workload): Workload => ({
    ...row,
    name: `memory for ${row.name}`,
    measure: 'memory',
  });
  const rows = [
    ...tenfold(32 * MiB, (count) => copy(bytes(4 * count), route, 1, 'copy')),
    ...tenfold(1000, (count) => ({
      ...batch('moveAll', operand([count, KiB], 'float32', route.from), route.to),
      calls: undefined,
    })),
    ...tenfold(2000, many),
    ...tenfold(2000, (count) => inMemory(many(count))),
    ...tenfold(10_000, rowsOf('live allocations', 512)),
    ...tenfold(10_000, (count) => inMemory(rowsOf('live allocations', 512)(count))),
    ...tenfold(32, rowsOf('streams', 512)),
    ...tenfold(1000, (count) =>
      call('resize', operand([count, 256], 'float32'), `${count} appends`),
    ),
  ];
  return { title: 'Growth', rows, peers: [], baselines: 'linear', worst: 4, effort: 0.5 };
}

function manyTensors(tensors: number): Checkpoint {
  return { nbytes: tensors * 4 * KiB, dtype: 'float32', format: 'safetensors', tensors };
}

/** A save is of a quarter as much, since the disk sets its pace. */
export function formats(model: Checkpoint, scale: number): Group {
  const one = { ...model, tensors: 1 };
  const many = Math.max(2, Math.ceil(2000 * scale));
  const quarter = (checkpoint: Checkpoint) => ({ ...checkpoint, nbytes: checkpoint.nbytes / 4 });
  const written: Checkpoint[] = [
    model,
    { ...model, format: 'shards' },
    { ...model, format: 'pt' },
    { ...model, format: 'npz' },
    { ...one, format: 'npy' },
    { ...one, format: 'raw' },
    manyTensors(many),
  ];
  const whole = file('convert', quarter(model));
  const rows = [
    ...[...written, { ...model, format: 'gguf' as const }].map((each) => file('load', each)),
    { ...file('slices', model), name: 'open, and read half of each tensor' },
    ...written.map((each) => file('save', each.tensors === many ? each : quarter(each))),
    { ...whole, name: `${whole.name}: load, to bfloat16, transpose, save` },
  ];
  return {
    title: 'Formats',
    rows: rows.map((row) => aiming(row, NO_STALL)),
    peers: ['torch'],
    effort: 0.3,
  };
}

/** These come after every warm load, whose files they drop from the page cache. */
export function coldLoads(model: Checkpoint): Group {
  const rows = (['safetensors', 'pt', 'npz', 'gguf'] as const).map((format): Workload => {
    const row = aiming(file('load', { ...model, format }), { ratio: 0.9, to: 'dd' });
    return { ...row, measure: 'cold', peers: format === 'safetensors' ? ['torch', 'dd'] : ['dd'] };
  });
  return { title: 'Cold loads', rows, peers: [], effort: 0.5, charted: true };
}

export function processes(checkpoint: Checkpoint): Group {
  const command = (line: string): Workload => ({
    name: `tensorferry ${line}`,
    operation: { kind: 'command', args: line.split(' '), checkpoint },
  });
  const rows: Workload[] = [
    aiming(
      { name: 'import', operation: { kind: 'import', firstTensor: false } },
      { seconds: 0.05 },
    ),
    { name: 'import and a first tensor', operation: { kind: 'import', firstTensor: true } },
    command('doctor'),
    command('inspect INPUT'),
    command('convert INPUT OUTPUT --dtype bfloat16'),
    command('conformance cpu --effort quick --only fill'),
  ];
  return { title: 'Processes', rows, peers: [], effort: 0.2 };
}
