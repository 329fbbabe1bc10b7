import { expect, test } from 'vitest';
import { STICKY_ERRORS } from '../src/constants.js';
import { freshMachine } from './fresh-machine.js';
import { hostSpan, pattern, rig, thrownBy } from './rig.js';

const FATAL = { code: 'DEVICE_FAULT', fatal: true, cure: expect.stringContaining('Restart') };

test.each(Object.entries(STICKY_ERRORS))('%s is fatal', (_, status) => {
  const { backend, controls } = freshMachine();
  controls.inject('cuMemAlloc_v2', status);
  expect(thrownBy(() => backend.allocator.allocate(0, 512))).toMatchObject(FATAL);
});

test('a fault in queued work settles every promise, and spares the other device', async () => {
  const { backend, controls } = freshMachine();
  const { allocator, guard } = backend;
  const gpus = [rig(backend, 1), rig(backend, 1)];
  const span = hostSpan(4096);
  allocator.pin(1, span);
  const [{ segment }] = gpus.map((gpu) => gpu.upload(pattern(8)));
  const events = gpus.map((gpu) => gpu.mark());
  controls.inject('work', 700);

  const message = expect.stringMatching(
    /^cuEventQuery failed on cuda:1 with CUDA_ERROR_ILLEGAL_ADDRESS \(700\): so says/,
  );
  const rejected = { status: 'rejected', reason: expect.objectContaining({ ...FATAL, message }) };
  expect(await Promise.allSettled(events.map(guard.streams.whenDone))).toEqual([
    rejected,
    rejected,
  ]);
  await expect(allocator.allocateAsync(1, 512)).rejects.toMatchObject(FATAL);
  await expect(backend.prepare(1)).rejects.toMatchObject(FATAL);
  expect(thrownBy(() => guard.streams.synchronizeStream(gpus[0].stream))).toMatchObject(FATAL);

  // Cleaning up must not throw.
  allocator.free(1, segment);
  allocator.unpin(1, span);
  guard.streams.destroyEvent(events[0]);

  const healthy = rig(backend, 0);
  expect(healthy.download(healthy.upload(pattern(8)), 8)).toEqual(pattern(8));
});

test('prepare can be tried again after a lack of memory', async () => {
  const { backend, controls } = freshMachine();
  for (const symbol of ['cuDevicePrimaryCtxRetain', 'cuModuleLoadData']) {
    controls.inject(symbol, 2);
    await expect(backend.prepare(0)).rejects.toMatchObject({ code: 'OUT_OF_MEMORY' });
  }
  await backend.prepare(0);
  expect(backend.describe().notes[1]).toContain('built ahead of time');
});

async function transfer(backend) {
  const { allocator, copyEngine, guard } = backend;
  const undo = [];
  try {
    await backend.prepare(0);
    const [gpu, span] = [rig(backend), hostSpan(512)];
    const segment = await allocator.allocateAsync(0, 512);
    undo.push(() => allocator.free(0, segment));
    await allocator.pinAsync(0, span);
    undo.push(() => allocator.unpin(0, span));
    const event = guard.streams.createEvent(0, false);
    undo.push(() => guard.streams.destroyEvent(event));
    undo.push(() => guard.streams.synchronizeStream(gpu.stream));
    const place = { device: 0, segment, offset: 0 };
    copyEngine.write(place, span, gpu.stream);
    copyEngine.fill(place, Uint8Array.of(7), 512, gpu.stream);
    copyEngine.read(span, place, gpu.stream);
    guard.streams.record(event, gpu.stream);
    await guard.streams.whenDone(event);
    return { byte: span.bytes()[511], undo };
  } catch (error) {
    return { error, undo };
  }
}

test('a failure of each driver call in turn is named, leaks nothing and passes', async () => {
  for (let skip = 0; ; skip++) {
    const { backend, controls } = freshMachine();
    controls.inject('*', 999, { skip });
    const { byte, error, undo } = await transfer(backend);
    if (controls.disarm() > 0) {
      expect(skip).toBeGreaterThan(20);
      return;
    }
    // An image that fails to load is replaced by a compiled one.
    if (error) expect(error.message).toMatch(/^cu\w+ failed (on cuda:0 )?with error \(999\)$/);
    else expect(byte).toBe(7);
    for (const step of undo.reverse()) step();
    expect(controls.live()).toMatchObject({ allocations: 0, pins: 0, queued: 0 });
    await expect.poll(() => controls.live().events, { interval: 1 }).toBe(0);
    expect(controls.contextsHere()).toEqual([]);
    expect(await transfer(backend)).toMatchObject({ byte: 7 });
  }
});

test('memory that the driver would not take back can be given back again', () => {
  const { backend, controls } = freshMachine();
  const { allocator } = backend;
  const [segment, span] = [allocator.allocate(0, 512), hostSpan(512)];
  allocator.pin(0, span);
  for (const giveBack of [() => allocator.free(0, segment), () => allocator.unpin(0, span)]) {
    controls.inject('*', 999);
    expect(giveBack).toThrow(/999/);
    giveBack();
  }
  expect(controls.live()).toMatchObject({ allocations: 0, pins: 0 });
});
