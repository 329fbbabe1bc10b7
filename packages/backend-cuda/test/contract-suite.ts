// What must hold on the stand-in and on a real card alike.
import { expect, test } from 'vitest';
import { at, hostCopyOf, hostSpan, pattern, rig, thrownBy, transposingCast } from './rig.js';

const TWO_CONTEXTS = { TENSORFERRY_CUDA_DEVICES: '0,0' };

/** `open(variables)` gives a backend. */
export function contractSuite(open) {
  test('writes, copies and reads at odd offsets, and no further', () => {
    const backend = open();
    const gpu = rig(backend);
    const [src, dst] = [gpu.upload(new Uint8Array(2048)), gpu.upload(pattern(2048, 7))];
    backend.copyEngine.write(at(src, 3), hostCopyOf(pattern(1001)), gpu.stream);
    backend.copyEngine.copy(at(dst, 11), at(src, 3), 1001, gpu.stream);
    const expected = pattern(2048, 7);
    expected.set(pattern(1001), 11);
    expect(gpu.download(at(dst, 1), 2047)).toEqual(expected.subarray(1));
  });

  test('runs a strided, casting copy, aligned or not', () => {
    const backend = open();
    const gpu = rig(backend);
    const [rows, columns] = [37, 131];
    const values = pattern(rows * columns + 1);
    const [src, dst] = [gpu.upload(values), gpu.allocate(4 * values.length)];
    const copy = backend.copyEngine.planStrided(0, transposingCast(rows, columns));
    for (const shift of [0, 1]) {
      copy(at(dst, 4 * shift), at(src, shift), gpu.stream);
      const expected = Float32Array.from(
        { length: rows * columns },
        (_, i) => values[shift + (i % rows) * columns + Math.floor(i / rows)],
      );
      const bytes = gpu.download(at(dst, 4 * shift), expected.byteLength);
      expect(new Float32Array(bytes.buffer)).toEqual(expected);
    }
  });

  test('gives each queued fill its own pattern', () => {
    const backend = open();
    const gpu = rig(backend);
    const place = gpu.upload(new Uint8Array(12));
    const { fill } = backend.copyEngine;
    expect(fill(at(place, 2), Uint8Array.of(1, 2), 4, gpu.stream)).toBe(true);
    expect(fill(at(place, 7), Uint8Array.of(9), 3, gpu.stream)).toBe(true);
    expect([...gpu.download(place, 12)]).toEqual([0, 0, 1, 2, 1, 2, 0, 9, 9, 9, 0, 0]);
  });

  test('moves pinned memory without blocking, from a cold start', async () => {
    const { allocator, copyEngine, guard } = open();
    const [from, to] = [hostCopyOf(pattern(8192)), hostSpan(8192)];
    const [segment] = await Promise.all([
      allocator.allocateAsync(0, 8192),
      allocator.pinAsync(0, from),
      allocator.pinAsync(0, to),
    ]);
    const [stream, done] = [guard.streams.createStream(0), guard.streams.createEvent(0, false)];
    copyEngine.write({ device: 0, segment, offset: 0 }, from, stream);
    copyEngine.read(to, { device: 0, segment, offset: 0 }, stream);
    guard.streams.record(done, stream);
    await guard.streams.whenDone(done);
    expect(guard.streams.query(done)).toBe(true);
    expect(to.bytes()).toEqual(pattern(8192));
    for (const span of [from, to]) allocator.unpin(0, span);
    allocator.free(0, segment);
  });

  test('pins a range once at a time', () => {
    const { allocator } = open();
    const span = hostSpan(4096);
    allocator.pin(0, span);
    expect(thrownBy(() => allocator.pin(0, span))).toMatchObject({ code: 'INVALID_ARGUMENT' });
    allocator.unpin(0, span);
    allocator.pin(0, span);
    allocator.unpin(0, span);
  });

  test('reports a lack of memory and goes on', async () => {
    const backend = open();
    const { free, total } = backend.allocator.memoryInfo(0);
    expect(free).toBeGreaterThan(0);
    expect(free).toBeLessThanOrEqual(total);
    const expected = {
      code: 'OUT_OF_MEMORY',
      fatal: false,
      message: expect.stringContaining('cuMemAlloc_v2 failed on cuda:0 with CUDA_ERROR_OUT_OF_MEM'),
    };
    expect(thrownBy(() => backend.allocator.allocate(0, 2 ** 50))).toMatchObject(expected);
    await expect(backend.allocator.allocateAsync(0, 2 ** 50)).rejects.toMatchObject(expected);
    const gpu = rig(backend);
    expect(gpu.download(gpu.upload(pattern(9)), 9)).toEqual(pattern(9));
  });

  test('orders one stream after another', () => {
    const backend = open();
    const [writer, reader] = [rig(backend), rig(backend)];
    const place = writer.upload(pattern(4096));
    backend.guard.streams.wait(reader.stream, writer.mark());
    expect(reader.download(place, 4096)).toEqual(pattern(4096));
  });

  test('times the work between two events', () => {
    const backend = open();
    const gpu = rig(backend);
    const start = gpu.mark(true);
    gpu.upload(pattern(65536));
    const end = gpu.mark(true);
    backend.guard.streams.synchronizeEvent(end);
    expect(backend.guard.streams.elapsed(start, end)).toBeGreaterThan(0);
  });

  test('settles many waits, even for events that are destroyed meanwhile', async () => {
    const backend = open();
    const { streams } = backend.guard;
    const gpus = [rig(backend), rig(backend), rig(backend)];
    const waits = Array.from({ length: 300 }, (_, i) => {
      gpus[i % 3].upload(pattern(64));
      const event = gpus[i % 3].mark();
      const wait = streams.whenDone(event);
      if (i % 2) streams.destroyEvent(event);
      return wait;
    });
    await expect(Promise.all(waits)).resolves.toHaveLength(300);
  });

  test('refuses a handle that it does not know', async () => {
    const backend = open();
    const { streams } = backend.guard;
    const event = rig(backend).mark();
    streams.destroyEvent(event);
    expect(() => streams.query(event)).toThrow('no such event');
    await expect(streams.whenDone(event)).rejects.toThrow('no such event');
    expect(() => streams.synchronizeStream(99)).toThrow('no such stream');
    expect(() => backend.allocator.free(0, 4096)).toThrow('no such segment');
    expect(() => backend.allocator.allocate(99, 512)).toThrow('there is no cuda:99');
  });

  test('treats two contexts on one GPU as devices with no peer access', () => {
    const backend = open(TWO_CONTEXTS);
    const { copyEngine, guard, allocator } = backend;
    expect(guard.deviceCount()).toBe(2);
    expect(copyEngine.enablePeerAccess(0, 1)).toBe(false);
    const [first, second] = [rig(backend, 0), rig(backend, 1)];
    const dst = second.allocate(1000);
    copyEngine.copyPeer(at(dst, 4), at(first.upload(pattern(1000)), 4), 996, first.stream);
    guard.streams.wait(second.stream, first.mark());
    copyEngine.fill(dst, pattern(4), 4, second.stream);
    // Pinned through one device, and used by the other.
    const span = hostSpan(1000);
    allocator.pin(0, span);
    copyEngine.read(span, dst, second.stream);
    guard.streams.synchronizeStream(second.stream);
    allocator.unpin(0, span);
    expect(span.bytes()).toEqual(pattern(1000));
  });

  test('serves a blocking call while it is being prepared', async () => {
    const backend = open(TWO_CONTEXTS);
    const prepared = Promise.all([backend.prepare(), backend.prepare(1), backend.prepare(1)]);
    const gpu = rig(backend, 1);
    const place = gpu.allocate(4);
    backend.copyEngine.fill(place, Uint8Array.of(5), 4, gpu.stream);
    await prepared;
    expect([...gpu.download(place, 4)]).toEqual([5, 5, 5, 5]);
  });

  test('describes its devices and kernels', () => {
    const { devices, notes } = open(TWO_CONTEXTS).describe();
    expect(devices).toEqual([
      expect.stringMatching(/^.+, [\d.]+ GiB, sm_\d+$/),
      expect.stringMatching(/a further context on GPU 0$/),
    ]);
    expect(notes).toEqual([
      expect.stringMatching(/^The NVIDIA driver supports CUDA \d+\.\d+$/),
      expect.stringMatching(/^Kernels for sm_\d+: /),
    ]);
  });
}
