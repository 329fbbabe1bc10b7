import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  createStream,
  empty,
  emptyCache,
  moveAll,
  routeOf,
  startTrace,
  synchronize,
  withStream,
  zeros,
} from 'tensorferry';
import { describe, expect, onTestFinished, test } from 'vitest';
import { addSim, range, refuses } from './support.js';

/** Each event that is not a label, with the names of its process and thread. */
function labelled({ traceEvents }) {
  const labelOf = (name, pid, tid) =>
    traceEvents.find((each) => each.name === name && each.pid === pid && each.tid === tid).args
      .name;
  return traceEvents
    .filter(({ ph }) => ph !== 'M')
    .map((event) => ({
      ...event,
      device: labelOf('process_name', event.pid, 0),
      row: labelOf('thread_name', event.pid, event.tid),
    }));
}

describe('a trace', () => {
  test('is written whole, with times that Perfetto keeps exactly', async () => {
    const { at } = addSim();
    const folder = await mkdtemp(join(tmpdir(), 'trace-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const target = zeros([4], { device: at() });
    const trace = startTrace();
    for (const value of range(1500)) target.fill(value);
    const data = await trace.stop(join(folder, 'trace.json'));
    expect(JSON.parse(await readFile(join(folder, 'trace.json'), 'utf8'))).toEqual(data);
    const slices = data.traceEvents.filter(({ ph }) => ph === 'X');
    const times = slices.flatMap(({ ts, dur }) => [ts * 1000, ts * 1000 + dur * 1000]);
    expect(times).toHaveLength(3000);
    expect(times).toEqual(times.map(Math.trunc).toSorted((a, b) => a - b));
  });

  test('shows allocations, routes, copies and waits by device and stream', async () => {
    const { sim, at } = addSim();
    const folder = await mkdtemp(join(tmpdir(), 'trace-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const [a, b] = moveAll([zeros([256]), zeros([256])], 'cpu');
    const trace = startTrace();
    const [onDevice] = moveAll([a, b], at());
    onDevice.fill(1);
    withStream(createStream(at()), () => onDevice.to('float16').dispose());
    a.copyFrom(b);
    synchronize(at());
    const data = await trace.stop(join(folder, 'trace.json'));

    expect(JSON.parse(await readFile(join(folder, 'trace.json'), 'utf8'))).toEqual(data);
    const events = labelled(data);
    const slices = events.filter(({ ph }) => ph === 'X');
    expect(slices.map(({ device, row, name }) => `${device}, ${row}: ${name}`)).toEqual([
      `${at()}, stream 0: upload`,
      `${at()}, stream 0: copyMany`,
      `${at()}, stream 0: fill`,
      `${at()}, stream 1: wait`,
      `${at()}, stream 1: copy`,
    ]);
    expect(slices[1].ts).toBeGreaterThanOrEqual(slices[0].ts + slices[0].dur);
    const begun = events.filter(({ ph }) => ph === 'b');
    expect(begun.map(({ name, args }) => [name, args])).toEqual(
      expect.arrayContaining([
        ['moveAll', { [`cpu to ${at()}, bundled`]: { copies: 2, nbytes: 2048 } }],
        ['copy', { 'cpu to cpu, host': { copies: 1, nbytes: 1024 } }],
        [`wait for ${at()}, stream 1`, {}],
      ]),
    );
    const memory = events.filter(({ ph, device }) => ph === 'i' && device === at());
    expect(new Set(memory.map(({ name }) => name))).toEqual(
      new Set(['reserve', 'allocate', 'free']),
    );
    expect(sim.hazards()).toEqual([]);
  });

  test('holds few events however long it runs, and none once it has stopped', async () => {
    const { sim, at } = addSim();
    const target = zeros([4], { device: at() });
    const trace = startTrace();
    for (const value of range(2000)) {
      target.fill(value);
      if (value % 100 === 0) synchronize(at());
    }
    expect(sim.stats().events).toBeLessThan(1000);
    const fills = (await trace.stop()).traceEvents.filter(({ name }) => name === 'fill');
    target.fill(0);
    expect([fills.length, sim.stats().events]).toEqual([2000, 0]);
  });

  test('fails no call, and survives a lost device', async () => {
    const { sim, at } = addSim();
    const target = zeros([1], { device: at() });
    using trace = startTrace();
    refuses(startTrace, 'INVALID_ARGUMENT', /running already/);
    sim.inject({ call: 'createEvent' });
    expect(target.fill(3).item()).toBe(3);
    sim.inject({ call: 'fill', fatal: true });
    refuses(() => target.fill(1), 'DEVICE_FAULT');
    expect((await trace.stop()).dropped).toBe(0);
  });

  test('times a device with no streams on the host', async () => {
    const { at } = addSim({ without: ['streams'] });
    const trace = startTrace();
    zeros([1], { device: at() }).dispose();
    emptyCache(at());
    const names = labelled(await trace.stop()).map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining(['fill', 'release']));
  });
});

test('routeOf names the route, and moves nothing', () => {
  const { sim, at } = addSim({ peerAccess: false });
  const bare = addSim({ without: ['planStrided'] });
  const on = (device, more) => empty([4, 4], { device, ...more });
  const [cpu, gpu, bytes] = [on('cpu'), on(at()), on('cpu', { dtype: 'uint8' })];
  const kindOf = (dst, src) => routeOf(dst, src).kind;
  expect([
    kindOf(on('meta'), cpu),
    kindOf(cpu, bytes),
    kindOf(gpu, on(at())),
    kindOf(gpu, on(at()).transpose(0, 1)),
    kindOf(on(at(1)), gpu.transpose(0, 1)),
    kindOf(on(bare.at()).slice(1, 0, 2), cpu.slice(1, 0, 2)),
  ]).toEqual(['none', 'host', 'flat', 'kernel', 'peer', 'fallback']);
  expect(routeOf(gpu, bytes)).toEqual({
    kind: 'staged',
    wire: { dtype: 'uint8', packs: false, unpacks: true },
    overlaps: false,
  });
  expect(routeOf(gpu, gpu.transpose(0, 1)).overlaps).toBe(true);
  refuses(() => routeOf(gpu, empty([3])), 'SHAPE_MISMATCH', /^routeOf/);
  expect(sim.stats().queued).toBe(0);
});

test('routeOf counts on a queued resize, as the copy would', async () => {
  const growing = zeros([4], { device: addSim().at() });
  const resizing = growing.resizeAsync([1_000_000]);
  expect(routeOf(growing, empty([1_000_000])).kind).toBe('staged');
  await resizing;
});
