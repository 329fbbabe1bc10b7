import { referenceCopy, SIM_CAPABILITIES, simBackend } from '@tensorferry/backend-sim';
import { describe, expect, test } from 'vitest';
import { host, planOf, rig, SEGMENT_BYTES } from './rig.js';

const counting = (length) => Array.from({ length }, (_, i) => i % 251);
const failure = (code, fatal = false) => expect.objectContaining({ code, fatal });

describe('memory', () => {
  test('bytes survive each kind of copy, across pages and devices', () => {
    const r = rig();
    const bytes = counting(40_000);
    r.engine.write(r.at(3), host(bytes), r.a);
    r.engine.copy(r.at(100_001), r.at(3), bytes.length, r.a);
    r.engine.copyPeer(r.at(7, 1), r.at(100_001), bytes.length, r.a);
    r.streams.synchronizeStream(r.a);
    expect(r.download(r.at(6, 1), bytes.length + 2, r.remote)).toEqual([0xcd, ...bytes, 0xcd]);
    expect(r.sim.hazards()).toEqual([]);
  });

  test('copyMany moves rows, and refuses copies that overlap each other', () => {
    const r = rig();
    const rows = (to, from) => {
      return { dst: r.at(to), src: r.at(from), rows: 2, rowBytes: 2, dstPitch: 4, srcPitch: 3 };
    };
    r.engine.write(r.at(0), host(counting(16)), r.a);
    expect(r.engine.copyMany(0, [rows(100, 1), rows(102, 10)], r.a)).toBe(true);
    expect(r.download(r.at(100), 9)).toEqual([1, 2, 10, 11, 4, 5, 13, 14, 0xcd]);
    expect(r.kinds()).toEqual([]);
    r.engine.copyMany(0, [rows(100, 1), rows(103, 10)], r.a);
    expect(r.kinds()).toEqual(['invalid-call']);
  });

  test('fill keeps its own copy of the pattern', () => {
    const r = rig();
    const pattern = Uint8Array.of(1, 2, 3, 4);
    expect(r.engine.fill(r.at(16_380), pattern, 8, r.a)).toBe(true);
    pattern.fill(0);
    expect(r.download(r.at(16_379), 10)).toEqual([0xcd, 1, 2, 3, 4, 1, 2, 3, 4, 0xcd]);
  });

  test('a strided cast to a peer matches the reference', () => {
    const r = rig({ peerAccess: (device, peer) => device < peer });
    expect(r.on(1, () => r.engine.enablePeerAccess(1, 0))).toBe(false);
    expect(r.engine.enablePeerAccess(0, 1)).toBe(true);
    const plan = planOf([100, 100], [101, 1], [1, -100], 'float32', 'int16');
    const source = host(counting(20_000));
    const expected = new Uint8Array(41_000).fill(0xcd);
    referenceCopy(plan, expected, 4, source.data, 19_800);
    r.engine.write(r.at(0), source, r.a);
    r.engine.planStrided(0, plan)(r.at(4, 1), r.at(19_800), r.a);
    r.streams.synchronizeStream(r.a);
    expect(r.download(r.at(0, 1), expected.length, r.remote)).toEqual([...expected]);
    expect(r.sim.hazards()).toEqual([]);
  });

  test('a segment far larger than the host works, up to the limit', () => {
    const r = rig({ memory: 2 ** 44 + SEGMENT_BYTES });
    const segment = r.allocator.allocate(0, 2 ** 44);
    const last = { device: 0, segment, offset: 2 ** 44 - 2 };
    r.engine.write(last, host([8, 9]), r.a);
    expect(r.download(last, 2)).toEqual([8, 9]);
    expect(() => r.allocator.allocate(0, 512)).toThrow(failure('OUT_OF_MEMORY'));
    r.allocator.free(0, segment);
    expect(r.allocator.memoryInfo(0)).toEqual({ free: 2 ** 44, total: 2 ** 44 + SEGMENT_BYTES });
  });

  test('stats count what is alive', async () => {
    const r = rig();
    await r.sim.prepare(1);
    await r.allocator.allocateAsync(0, 512);
    await r.allocator.pinAsync(0, host(8));
    r.recorded(r.remote);
    r.guard.setDevice(1);
    expect(r.sim.stats()).toMatchObject({
      segments: 3,
      bytes: 2 * SEGMENT_BYTES + 512,
      pinnedRanges: 1,
      currentDevice: 1,
      callsByName: { allocate: 2, allocateAsync: 1 },
      devices: [
        { segments: 2, events: 0, queued: 0 },
        { segments: 1, events: 1, queued: 1 },
      ],
    });
  });
});

describe('scheduling', () => {
  test('work waits until it is forced, and a queue is bounded', () => {
    const r = rig();
    const span = host(1);
    r.fill(0, 1, r.a, 7);
    r.engine.read(span, r.at(0), r.a);
    const event = r.recorded(r.a);
    r.fill(0, 1, r.a);
    expect(span.data[0]).toBe(0);
    r.streams.synchronizeEvent(event);
    expect([span.data[0], r.sim.stats().queued]).toEqual([7, 1]);
    for (let i = 0; i < 5000; i++) r.fill(0, 1, r.a);
    expect(r.sim.stats().queued).toBe(1024);
  });

  test('the seed alone decides a race', async () => {
    async function race(seed) {
      const r = rig({ seed });
      const span = host(1);
      for (const value of [1, 2, 3]) r.fill(0, 1, r.a, value);
      r.engine.read(span, r.at(0), r.b);
      await Promise.all([r.a, r.b].map((stream) => r.streams.whenDone(r.recorded(stream))));
      return span.data[0];
    }
    const outcomes = await Promise.all(counting(100).map(race));
    expect(new Set(outcomes)).toEqual(new Set([0xcd, 1, 2, 3]));
    expect(await Promise.all(counting(100).map(race))).toEqual(outcomes);
  });

  test('timing events measure the work between them, once complete', () => {
    const r = rig();
    const start = r.recorded(r.a, true);
    r.fill(0, 1_000_000, r.a);
    const end = r.recorded(r.a, true);
    expect(() => r.streams.elapsed(start, end)).toThrow(failure('INVALID_ARGUMENT'));
    r.streams.synchronizeEvent(end);
    expect(r.streams.elapsed(start, end)).toBeCloseTo(0.014, 6);
  });
});

describe('faults', () => {
  test('the nth call fails once, with no effect', () => {
    const r = rig();
    const fault = r.sim.inject({ after: 1 });
    r.fill(0, 1, r.a, 1);
    expect(fault.fired).toBe(false);
    expect(() => r.fill(0, 1, r.a, 2)).toThrow(failure('DEVICE_FAULT'));
    expect(fault.fired).toBe(true);
    expect(r.download(r.at(0), 1)).toEqual([1]);
  });

  test('a fault can name its call and code, and be cancelled', async () => {
    const r = rig();
    r.sim.inject({ call: 'allocateAsync', code: 'OUT_OF_MEMORY' });
    r.sim.inject().cancel();
    r.allocator.allocate(0, 512);
    await expect(r.allocator.allocateAsync(0, 512)).rejects.toEqual(failure('OUT_OF_MEMORY'));
    expect(r.sim.stats().segments).toBe(3);
  });

  test('a fatal fault loses one device and its queued work', async () => {
    const r = rig();
    const lost = failure('DEVICE_FAULT', true);
    const span = host(1);
    r.fill(0, 1, r.a, 5);
    r.engine.copyPeer(r.at(0, 1), r.at(0), 1, r.a);
    const sent = r.recorded(r.a);
    r.on(1, () => r.streams.wait(r.remote, sent));
    r.engine.read(span, r.at(0), r.a);
    const waiting = r.streams.whenDone(r.recorded(r.a));
    r.sim.inject({ call: 'fill', fatal: true });

    expect(() => r.fill(8, 1, r.a)).toThrow(lost);
    await expect(waiting).rejects.toEqual(lost);
    expect(() => r.allocator.allocate(0, 512)).toThrow(lost);
    expect(() => r.on(1, () => r.streams.wait(r.remote, sent))).toThrow(lost);
    expect(() => r.on(1, () => r.engine.copyPeer(r.at(0), r.at(0, 1), 1, r.remote))).toThrow(lost);
    expect(r.download(r.at(0, 1), 1, r.remote)).toEqual([5]);
    expect(span.data[0]).toBe(0);
    expect(r.sim.stats()).toMatchObject({ queued: 0, devices: [{ lost: true }, { lost: false }] });
    expect(r.sim.hazards()).toEqual([]);
  });
});

describe('options', () => {
  test('defaults', () => {
    const sim = simBackend();
    expect([sim.type, sim.guard.deviceCount()]).toEqual(['sim', 2]);
    expect(sim.describe().devices).toEqual(Array(2).fill('Simulated device, 1024 MiB'));
  });

  test('without every capability, the backend is minimal and blocking', () => {
    const r = rig({ without: SIM_CAPABILITIES });
    const methods = [r.allocator, r.engine, r.guard].flatMap(Object.keys);
    expect(methods).toEqual(['allocate', 'free', 'write', 'read', 'deviceCount']);
    expect([r.sim.prepare, r.sim.describe]).toEqual([undefined, undefined]);
    r.engine.write(r.at(0, 1), host([4]), undefined);
    expect(r.download(r.at(0, 1), 1)).toEqual([4]);
    r.allocator.free(1, r.segments[1]);
    expect(r.sim.hazards()).toEqual([]);
  });

  test('capabilities that need each other go together', () => {
    const { allocator, guard } = simBackend({ without: ['pin', 'getDevice'] });
    expect([allocator.pinAsync, allocator.unpin, guard.setDevice]).toEqual(
      Array(3).fill(undefined),
    );
  });

  test.each([
    [{ devices: -1 }, 'devices must be a whole number from 0 to 1024, not -1'],
    [{ type: 'a:b' }, 'type must be a name of lower-case letters'],
    [{ memory: '1 GiB' }, "not '1 GiB'"],
    [{ seed: 0.5 }, 'seed must be an integer'],
    [{ peerAccess: 1 }, 'peerAccess must be a boolean or a function'],
    [{ without: ['write'] }, 'without.0 must be one of prepare'],
    [{ device: 2 }, 'only the keys type, devices'],
  ])('%j is refused', (options, message) => {
    expect(() => simBackend(options)).toThrow(message);
    expect(() => simBackend(options)).toThrow(failure('INVALID_ARGUMENT'));
  });

  test('a fault for an unknown call is refused', () => {
    expect(() => simBackend().inject({ call: 'malloc' })).toThrow('inject: call must be one of');
  });
});
