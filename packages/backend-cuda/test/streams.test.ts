import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { freshMachine } from './fresh-machine.js';
import { hostSpan, pattern, rig, thrownBy, transposingCast } from './rig.js';

test('work stays queued until something waits for it', () => {
  const { backend, controls } = freshMachine();
  const [gpu, other] = [rig(backend), rig(backend)];
  const span = hostSpan(16);
  backend.copyEngine.read(span, gpu.upload(pattern(16)), gpu.stream);
  const event = gpu.mark();
  backend.guard.streams.synchronizeStream(other.stream);
  expect(controls.live().queued).toBe(2);
  expect(backend.guard.streams.query(event)).toBe(false);
  backend.guard.streams.synchronizeEvent(event);
  expect(span.bytes()).toEqual(pattern(16));
});

test("slow streams do not delay another's promise", async () => {
  const { backend, controls } = freshMachine();
  const { whenDone } = backend.guard.streams;
  const wait = (gpu) => {
    gpu.upload(pattern(8));
    return whenDone(gpu.mark());
  };
  const settled = vi.fn();
  controls.stall(true);
  const slow = Array.from({ length: 40 }, () => wait(rig(backend)).then(settled));
  controls.stall(false);
  await wait(rig(backend));
  expect(settled).not.toHaveBeenCalled();
  controls.resume();
  await Promise.all(slow);
});

test('a promise is for the record of its time, not for a later one', async () => {
  const { backend, controls } = freshMachine();
  const { streams } = backend.guard;
  const gpu = rig(backend);
  controls.stall(true);
  gpu.upload(pattern(8));
  const event = gpu.mark();
  const done = streams.whenDone(event);
  await sleep(20);
  streams.synchronizeEvent(event);
  gpu.upload(pattern(8));
  streams.record(event, gpu.stream);
  await done;
  expect(controls.live().queued).toBe(1);
});

test('nothing polls once every promise has settled', async () => {
  const { backend, controls } = freshMachine();
  await backend.guard.streams.whenDone(rig(backend).mark());
  const before = controls.calls();
  await sleep(20);
  expect(controls.calls()).toEqual(before);
});

test("every call leaves the thread's context as it was, also when it fails", () => {
  const variables = { TENSORFERRY_CUDA_DEVICES: '0,1,0' };
  const { backend, controls } = freshMachine({ variables });
  const use = (device) => {
    const gpu = rig(backend, device);
    const place = gpu.upload(pattern(8));
    backend.copyEngine.fill(place, pattern(1), 8, gpu.stream);
    gpu.download(place, 8);
    thrownBy(() => gpu.allocate(2 ** 50));
  };
  use(1);
  expect(controls.contextsHere()).toEqual([]);
  controls.pushForeignContext();
  for (const device of [0, 1, 2]) use(device);
  expect(controls.contextsHere()).toEqual([-1]);
});

test("with peer access, a kernel writes the other device's memory", () => {
  const { backend, open } = freshMachine();
  expect(backend.copyEngine.enablePeerAccess(0, 1)).toBe(true);
  // Another worker finds it enabled already.
  expect(open().copyEngine.enablePeerAccess(0, 1)).toBe(true);
  const [first, second] = [rig(backend, 0), rig(backend, 1)];
  const dst = second.allocate(16);
  const copy = backend.copyEngine.planStrided(0, transposingCast(2, 2));
  copy(dst, first.upload(Uint8Array.of(1, 2, 3, 4)), first.stream);
  backend.guard.streams.wait(second.stream, first.mark());
  expect([...new Float32Array(second.download(dst, 16).buffer)]).toEqual([1, 3, 2, 4]);
});

test('peer access is declined when the driver has none to give', () => {
  expect(freshMachine({ peerAccess: false }).backend.copyEngine.enablePeerAccess(0, 1)).toBe(false);
  const { backend, controls } = freshMachine();
  controls.inject('cuCtxEnablePeerAccess', 711);
  expect(backend.copyEngine.enablePeerAccess(0, 1)).toBe(false);
});
