import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { host, planOf, rig, SEGMENT_BYTES } from './rig.js';

const readDevice = (r, stream) => r.engine.read(host(8), r.at(4), stream);
const writeDevice = (r, stream) => r.fill(0, 8, stream);
const readHost = (r, stream, span) => r.engine.write(r.at(64 * stream.id), span, stream);
const writeHost = (r, stream, span) => r.engine.read(span, r.at(64 * stream.id), stream);

const ORDERINGS = {
  'an event wait': (r) => r.streams.wait(r.b, r.recorded(r.a)),
  'waits through another device': (r) => {
    const event = r.recorded(r.a);
    r.on(1, () => r.streams.wait(r.remote, event));
    r.streams.wait(r.b, r.recorded(r.remote));
  },
  synchronizeStream: (r) => r.streams.synchronizeStream(r.a),
  synchronizeEvent: (r) => r.streams.synchronizeEvent(r.recorded(r.a)),
  query: (r) => {
    const event = r.recorded(r.a);
    while (!r.streams.query(event));
  },
  whenDone: (r) => r.streams.whenDone(r.recorded(r.a)),
};

describe.each([
  ['read-after-write', 'device', writeDevice, readDevice],
  ['write-after-read', 'device', readDevice, writeDevice],
  ['write-after-write', 'device', writeDevice, writeDevice],
  ['read-after-write', 'host', writeHost, readHost],
  ['write-after-read', 'host', readHost, writeHost],
  ['write-after-write', 'host', writeHost, writeHost],
])('%s on %s memory', (kind, _, first, second) => {
  async function run(order, stream = 'b') {
    const r = rig();
    const span = host(8);
    first(r, r.a, span);
    await order(r);
    second(r, r[stream], span);
    return r;
  }

  test('is caught, also when the first has happened to run', async () => {
    expect((await run(() => {})).kinds()).toEqual([kind]);
    const overflowQueue = (r) => {
      for (let i = 0; i < 2000; i++) r.fill(1024 + i, 1, r.a);
    };
    expect((await run(overflowQueue)).kinds()).toEqual([kind]);
  });

  test.each([...Object.keys(ORDERINGS), 'one stream'])('is ordered by %s', async (name) => {
    const r = await (name in ORDERINGS ? run(ORDERINGS[name]) : run(() => {}, 'a'));
    r.streams.synchronizeStream(r.b);
    r.streams.synchronizeStream(r.a);
    expect(r.sim.hazards()).toEqual([]);
  });
});

test('a description names both accesses', () => {
  const r = rig();
  writeDevice(r, r.a);
  readDevice(r, r.b);
  expect(r.sim.hazards()[0].description).toBe(
    'read (step 1 on stream 1 of sim:0) reads bytes [4, 12) of segment 0 of sim:0, and nothing ' +
      'makes it wait while fill (step 1 on stream 0 of sim:0) writes bytes [0, 8)',
  );
});

test('an event orders only the work before its record', () => {
  const r = rig();
  const event = r.recorded(r.a);
  writeDevice(r, r.a);
  r.streams.wait(r.b, event);
  r.streams.synchronizeEvent(event);
  readDevice(r, r.b);
  expect(r.kinds()).toEqual(['read-after-write']);
});

test('strided copies race exactly when they share a byte', () => {
  const dim = fc.record({
    size: fc.integer({ min: 1, max: 3 }),
    stride: fc.integer({ min: -5, max: 5 }),
  });
  const view = fc.record({ dims: fc.array(dim, { minLength: 1, maxLength: 3 }), at: fc.nat(8) });
  const property = fc.property(view, fc.nat(8), fc.nat(3), ({ dims, at }, first, gap) => {
    const r = rig();
    const shape = dims.map(({ size }) => size);
    const strides = dims.map(({ stride }) => stride);
    const gather = planOf(shape, [9, 3, 1].slice(-shape.length), strides, 'int16');
    r.engine.planStrided(0, gather)(r.at(4096), r.at(200 + 2 * at), r.a);
    r.engine.planStrided(0, planOf([3], [gap + 1], [1]))(r.at(200 + first), r.at(8192), r.b);

    const elements = dims.reduce(
      (all, { size, stride }) =>
        all.flatMap((base) => Array.from({ length: size }, (_, i) => base + i * stride)),
      [at],
    );
    const shared = [0, 1, 2].some((i) => elements.includes((first + i * (gap + 1)) >> 1));
    expect(r.kinds()).toEqual(shared ? ['write-after-read'] : []);
  });
  fc.assert(property, { seed: 2, numRuns: 1000 });
});

test('races match a plain model of happens-before, and race-free programs run in call order', () => {
  const step = fc.record({
    action: fc.constantFrom('read', 'write', 'write', 'wait', 'wait', 'synchronize'),
    stream: fc.nat(2),
    other: fc.nat(2),
    offset: fc.nat(40),
    nbytes: fc.integer({ min: 1, max: 4 }),
  });
  const program = fc.array(step, { maxLength: 300, size: 'max' });
  const property = fc.property(fc.integer(), program, fc.boolean(), (seed, steps, careful) => {
    const r = rig({ seed });
    const streams = [r.a, r.b, r.streams.createStream(0)];
    const before = streams.map(() => new Set());
    const accesses = [];
    const memory = new Uint8Array(44).fill(0xcd);
    const downloads = [];
    const wait = (stream, other) => {
      r.streams.wait(streams[stream], r.recorded(streams[other]));
      for (const access of before[other]) before[stream].add(access);
    };
    for (const [index, { action, stream, other, offset, nbytes }] of steps.entries()) {
      if (action === 'wait') {
        wait(stream, other);
      } else if (action === 'synchronize') {
        r.streams.synchronizeStream(streams[stream]);
        for (const access of before[stream]) for (const known of before) known.add(access);
      } else {
        const access = { stream, offset, end: offset + nbytes, writes: action === 'write' };
        const rivals = () =>
          accesses
            .filter((old) => old.offset < access.end && offset < old.end)
            .filter((old) => (old.writes || access.writes) && !before[stream].has(old))
            .map((old) => old.stream);
        if (careful) for (const rival of rivals()) wait(stream, rival);
        const expected = r.sim.stats().hazards + new Set(rivals()).size;
        if (access.writes) {
          r.fill(offset, nbytes, streams[stream], index);
          memory.fill(index, offset, access.end);
        } else {
          const span = host(nbytes);
          r.engine.read(span, r.at(offset), streams[stream]);
          downloads.push([span.data, memory.slice(offset, access.end)]);
        }
        expect(r.sim.stats().hazards).toBe(expected);
        accesses.push(access);
        before[stream].add(access);
      }
    }
    for (const stream of streams) r.streams.synchronizeStream(stream);
    if (careful) for (const [actual, expected] of downloads) expect(actual).toEqual(expected);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

const int32Copy = (r) => r.engine.planStrided(0, planOf([4], [1], [-2], 'int32'));

test.each([
  [
    'host-source-changed',
    (r) => {
      const span = host([1]);
      r.engine.write(r.at(0), span, r.a);
      span.data[0] = 2;
      expect(r.download(r.at(0), 1)).toEqual([2]);
    },
  ],
  [
    'free-while-pending',
    (r) => {
      readDevice(r, r.a);
      r.allocator.free(0, r.segments[0]);
    },
  ],
  [
    'unpin-while-pending',
    (r) => {
      const span = host(8);
      r.allocator.pin(0, span);
      writeHost(r, r.a, span);
      r.allocator.unpin(0, span);
      expect(r.sim.stats().queued).toBe(0);
    },
  ],
  [
    'use-after-free',
    (r) => {
      r.allocator.free(0, r.segments[0]);
      expect(r.download(r.at(0), 2)).toEqual([0xdd, 0xdd]);
    },
  ],
  [
    'use-after-free',
    (r) => {
      const event = r.recorded(r.a);
      r.streams.destroyEvent(event);
      r.streams.wait(r.b, event);
    },
  ],
  ['double-free', (r) => [0, 0].map((device) => r.allocator.free(device, r.segments[0]))],
  ['double-free', (r) => Array(2).fill(r.recorded(r.a)).map(r.streams.destroyEvent)],
  ['double-free', (r) => r.allocator.unpin(0, host(8))],
  ['out-of-bounds', (r) => r.fill(SEGMENT_BYTES - 1, 2, r.a)],
  ['out-of-bounds', (r) => int32Copy(r)(r.at(512), r.at(20), r.a)],
  ['misaligned', (r) => int32Copy(r)(r.at(514), r.at(24), r.a)],
  ['misaligned', (r) => r.engine.fill(r.at(2), new Uint8Array(4), 8, r.a)],
  ['misaligned', (r) => r.engine.fill(r.at(0), new Uint8Array(4), 6, r.a)],
  ['wrong-device', (r) => r.allocator.allocate(1, 512)],
  ['wrong-device', (r) => r.allocator.free(0, r.segments[1])],
  ['wrong-device', (r) => r.on(1, () => writeDevice(r, r.a))],
  ['wrong-device', (r) => r.on(1, () => writeDevice(r, r.remote))],
  ['wrong-device', (r) => r.streams.query(r.recorded(r.remote))],
  ['wrong-device', (r) => r.engine.copy(r.at(0, 1), r.at(0), 8, r.a)],
  ['wrong-device', (r) => r.engine.copyPeer(r.at(0), r.at(0, 1), 8, r.a)],
  ['wrong-device', (r) => r.engine.read(host(1), { ...r.at(0, 1), device: 0 }, r.a)],
  [
    'event-wrong-device',
    (r) => {
      const event = r.streams.createEvent(0, false);
      r.on(1, () => r.streams.record(event, r.remote));
    },
  ],
  ['event-pending', (r) => r.streams.record(r.recorded(r.a), r.a)],
  ['no-peer-access', (r) => int32Copy(r)(r.at(0, 1), r.at(24), r.a)],
  ['invalid-call', (r) => r.fill(0, 0, r.a)],
  ['invalid-call', (r) => r.engine.copy(r.at(4), r.at(0), 8, r.a)],
  ['invalid-call', (r) => expect(() => r.allocator.allocate(0, 100)).toThrow('multiple of 512')],
  ['invalid-call', (r) => expect(() => r.guard.setDevice(2)).toThrow('no device 2')],
  ['invalid-call', (r) => expect(() => r.fill(0, 1, undefined)).toThrow('no stream')],
  [
    'invalid-call',
    (r) => {
      const span = host(8);
      r.allocator.pin(0, span);
      expect(() => r.allocator.pin(0, span)).toThrow('pinned already');
    },
  ],
])('%s is caught (case %#)', (kind, misuse) => {
  const r = rig();
  misuse(r);
  expect(r.kinds()).toEqual([kind]);
});

test('shared reads, neighbouring writes and tidying up after a wait are not flagged', () => {
  const r = rig();
  const span = host(8);
  r.allocator.pin(0, span);
  for (const stream of [r.a, r.b]) {
    r.engine.write(r.at(512 + 8 * stream.id), span, stream);
    readDevice(r, stream);
  }
  r.streams.wait(r.a, r.recorded(r.b));
  const event = r.recorded(r.a);
  r.streams.synchronizeEvent(event);
  r.streams.record(event, r.b);
  r.streams.destroyEvent(event);
  r.allocator.unpin(0, span);
  r.allocator.free(0, r.segments[0]);
  expect(r.sim.hazards()).toEqual([]);
});

test('the list is capped, and the count is not', () => {
  const r = rig();
  writeDevice(r, r.a);
  for (let i = 0; i < 1500; i++) readDevice(r, r.b);
  expect(r.sim.hazards()).toHaveLength(1000);
  expect(r.sim.stats().hazards).toBe(1500);
});
