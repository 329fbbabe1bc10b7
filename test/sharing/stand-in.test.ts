// The stand-in driver runs work only when something waits for it, so a missing wait is wrong data.
import { setImmediate } from 'node:timers/promises';
import {
  createStream,
  empty,
  emptyCache,
  fromDLPack,
  fromIpc,
  fromSegment,
  full,
  memoryStats,
  receive,
  scope,
  share,
  streamPointer,
  synchronize,
  tensor,
  toDLPack,
  toIpc,
  toIpcAsync,
  withSegments,
  withSegmentsAsync,
  withStream,
  zeros,
} from 'tensorferry';
import { afterEach, describe, expect, test, vi } from 'vitest';
import {
  standInControls,
  standInEnvironment,
} from '../../packages/backend-cuda/test/stand-in/index.mjs';
import { MiB, range, refuses, rejects } from '../../packages/core/test/support.js';
import { buildProbe } from './probe/index.mjs';

Object.assign(process.env, await standInEnvironment(), { TENSORFERRY_CUDA_DEVICES: '' });

const probe = await buildProbe();
const controls = standInControls();
const OUT_OF_MEMORY = 2;
const device = 'cuda:1';
const [first, second] = [createStream(device), createStream(device)];
const pointerOf = (view) => view.withSegment('read', ({ pointer }) => pointer);
/** Device memory is host memory here, so this sees what has run so far, and runs nothing. */
const peek = (pointer, length) =>
  scope(() => fromSegment('cpu', pointer, { nbytes: 4 * length, dtype: 'float32' }).toArray());
const allocated = () => memoryStats(device).allocated;

function refusesWithoutStream(call) {
  controls.inject('cuStreamCreate', OUT_OF_MEMORY);
  refuses(() => withStream(createStream(device), call), 'OUT_OF_MEMORY');
}

afterEach(() => {
  emptyCache();
  expect(allocated()).toBe(0);
  expect(controls.violations()).toEqual([]);
  expect(controls.live().allocations).toBe(0);
});

describe('a loan', () => {
  test('gives pointers and the stream, with the context current', () => {
    scope(() => {
      const [a, b] = [zeros([4], { device }), zeros([4], { device })];
      const elsewhere = zeros([4], { device: 'cuda:0' });
      const requests = [
        [a, 'read'],
        [b.slice(0, 1), 'write'],
      ];
      const lend = () =>
        withSegments(requests, (loans) => {
          const outer = controls.contextsHere();
          expect(elsewhere.withSegment('read', controls.contextsHere)).toEqual([outer[0] - 1]);
          expect(controls.contextsHere()).toEqual(outer);
          refuses(() => a.resize([1000]), 'NOT_RESIZABLE', /loan/);
          return loans;
        });
      expect(withStream(first, lend)).toMatchObject([
        { pointer: pointerOf(a), streamPointer: streamPointer(first) },
        { pointer: pointerOf(b) + 4n, streamPointer: streamPointer(first) },
      ]);
      expect(() => a.withSegment('read', () => a.missing())).toThrow(TypeError);
      expect([controls.contextsHere(), a.storage.resizable]).toEqual([[], true]);
      const mixed = [...requests, [elsewhere, 'read']];
      refuses(() => withSegments(mixed, () => {}), 'INVALID_ARGUMENT', /cuda:1 and cuda:0/);
      refuses(() => withSegments([a], () => {}), 'INVALID_ARGUMENT', /pairs/);
    });
  });

  test("makes its stream follow every tensor's pending work", async () => {
    using a = withStream(first, () => full([2], 1, { device }));
    using b = empty([2], { device });
    withStream(first, () => b.fillAsync(2));
    const requests = [a, b].map((each) => [each, 'read']);
    const pointers = await withStream(second, () =>
      withSegmentsAsync(requests, (loans) => [loans[0].pointer, pointerOf(b)]),
    );
    second.synchronize();
    expect(pointers.flatMap((pointer) => peek(pointer, 2))).toEqual([1, 1, 2, 2]);
  });
});

test.each(['synchronize', 'synchronizeAsync'])(
  "%s covers another library's work on a stream's pointer",
  async (method) => {
    using theirs = zeros([2], { device });
    const [pointer, stream] = [pointerOf(theirs), streamPointer(second)];
    synchronize(device);
    withStream(first, () => theirs.fill(7));
    // This queues a wait on the stream as any library would: by its pointer alone.
    probe.take(toDLPack(theirs, { stream }));
    await second[method]();
    expect(peek(pointer, 2)).toEqual([7, 7]);
    probe.deleteOnAnotherThread();
  },
);

describe('fromSegment', () => {
  test('releases the memory once, after the work queued on it', async () => {
    using owner = zeros([4], { device });
    const pointer = pointerOf(owner);
    let seen;
    const release = vi.fn(() => {
      seen = peek(pointer, 4);
    });
    const options = { nbytes: 16, dtype: 'float32', shape: [2], strides: [2], offset: 1, release };
    const borrowed = fromSegment(device, pointer, options);
    withStream(first, () => borrowed.fill(5));
    refuses(() => borrowed.resize([9]), 'NOT_RESIZABLE');
    refuses(() => share(borrowed), 'UNSUPPORTED', /borrowed/);
    borrowed.dispose();
    await vi.waitFor(() => expect(release).toHaveBeenCalledOnce());
    expect(seen).toEqual([0, 5, 0, 5]);
  });

  test('orders borrowers of the same bytes, also ones that a third joins', () => {
    scope(() => {
      const pointer = pointerOf(tensor(range(8), { device }));
      const borrow = (start, length) =>
        fromSegment(device, pointer + BigInt(4 * start), { nbytes: 4 * length, dtype: 'float32' });
      const [left, right] = [borrow(0, 3), borrow(5, 3)];
      withStream(first, () => left.slice(0, 2).fill(20));
      const middle = borrow(2, 4);
      withStream(first, () => right.slice(0, 0, 1).fill(50));
      expect(withStream(second, () => middle.slice(0, 3).toArray())).toEqual([50]);
      withStream(second, () => middle.slice(0, 0, 3).copyFrom(left));
      expect(borrow(0, 8).toArray()).toEqual([0, 1, 0, 1, 20, 50, 6, 7]);
    });
  });

  test('refuses a bitcast to elements that its address is not aligned for', () => {
    using owner = zeros([4], { device });
    using odd = fromSegment(device, pointerOf(owner) + 2n, { nbytes: 8, dtype: 'uint8' });
    refuses(() => odd.bitcast('float32'), 'INVALID_ARGUMENT', /not aligned/);
    expect(odd.bitcast('int16').toArray()).toEqual([0, 0, 0, 0]);
  });

  test('refuses what it cannot use, and then never calls release', async () => {
    const release = vi.fn();
    const borrow = (segment, options) => () =>
      fromSegment(device, segment, { nbytes: 16, dtype: 'float32', release, ...options });
    refuses(borrow(4098n), 'INVALID_ARGUMENT', /not aligned/);
    refuses(borrow(0n), 'INVALID_ARGUMENT', /null/);
    for (const segment of [{}, undefined, -1n, -4, '4096']) {
      refuses(borrow(segment), 'INVALID_ARGUMENT', /bigint/);
    }
    refuses(borrow(4096n, { shape: [5], offset: 0 }), 'OUT_OF_BOUNDS');
    refuses(borrow(4096n, { nbytes: undefined }), 'INVALID_ARGUMENT', /nbytes/);
    refuses(borrow(2n ** 53n - 4n), 'INVALID_ARGUMENT', /last address/);
    refusesWithoutStream(borrow(4096n));
    await setImmediate();
    expect(release).not.toHaveBeenCalled();
  });
});

describe('a ticket', () => {
  test("comes after the sender's work, and its block returns after the receiver's", async () => {
    const sent = withStream(first, () => full([4], 1, { device }));
    const pointer = pointerOf(sent);
    const ticket = share(sent);
    expect(peek(pointer, 4)).toEqual([1, 1, 1, 1]);
    sent.dispose();
    const got = receive(ticket);
    controls.stall(true);
    withStream(second, () => got.fill(2));
    got.dispose();
    await setImmediate();
    expect(allocated()).toBe(512);
    controls.resume();
    await vi.waitFor(() => expect(allocated()).toBe(0));
    expect(peek(pointer, 4)).toEqual([2, 2, 2, 2]);
  });

  test('received by its sender is ordered with the original', () => {
    using sent = tensor(range(4), { device });
    using got = receive(share(sent));
    withStream(first, () => sent.slice(0, 3).fill(9));
    expect(withStream(second, () => got.slice(0, 3).toArray())).toEqual([9]);
    got.slice(0, 1).copyFrom(sent.slice(0, 0, 3));
    expect(sent.toArray()).toEqual([0, 0, 1, 2]);
  });

  test('for pinned memory gives pinned memory', () => {
    using sent = zeros([4], { pinned: true });
    using got = receive(share(sent));
    using same = got.to({ pinned: true });
    expect([got.pinned, same.storage === got.storage]).toEqual([true, true]);
  });
});

describe('DLPack', () => {
  test("makes the consumer's stream wait, without blocking", () => {
    using ours = zeros([2], { device });
    const pointer = pointerOf(ours);
    synchronize(device);
    withStream(first, () => ours.fill(1));
    const fields = probe.take(toDLPack(ours, { stream: streamPointer(second) }));
    expect(fields).toMatchObject({ deviceType: 2, deviceId: 1, data: Number(pointer) });
    expect(peek(pointer, 2)).toEqual([0, 0]);
    withStream(second, () => zeros([1], { device }).dispose());
    second.synchronize();
    expect(peek(pointer, 2)).toEqual([1, 1]);
    probe.deleteOnAnotherThread();
  });

  test('waits on the host given no stream, and not at all given -1', () => {
    using ours = zeros([2], { device });
    const pointer = pointerOf(ours);
    synchronize(device);
    ours.fill(1);
    for (const [options, value] of [
      [{ stream: -1n }, 0],
      [{}, 1],
    ]) {
      probe.take(toDLPack(ours, options));
      expect(peek(pointer, 2)).toEqual([value, value]);
      probe.deleteOnAnotherThread();
    }
  });

  test('reuses a block only after all the work that a consumer left queued', async () => {
    const ours = zeros([2], { device });
    probe.take(toDLPack(ours));
    ours.dispose();
    using other = withStream(first, () => zeros([1000], { device }));
    probe.deleteOnAnotherThread();
    expect(controls.live().queued).toBeGreaterThan(0);
    expect(allocated()).toBe(other.storage.capacity + 512);
    await vi.waitFor(() => expect(allocated()).toBe(other.storage.capacity));
    expect(controls.live().queued).toBe(0);
  });

  test('imports follow the current stream, and call the deleter after their work', async () => {
    using owner = empty([2], { device });
    const data = Number(pointerOf(owner));
    const float32 = { major: 1, code: 2, bits: 32, lanes: 1, shape: [2] };
    const imported = withStream(first, () => {
      owner.fill(3);
      return fromDLPack(probe.give({ ...float32, deviceType: 2, deviceId: 1, data }));
    });
    expect([String(imported.device), imported.toArray()]).toEqual([device, [3, 3]]);
    imported.fill(4).dispose();
    expect(probe.newDeleterCalls()).toBe(0);
    await vi.waitFor(() => expect(probe.newDeleterCalls()).toBe(1));
    expect(peek(BigInt(data), 2)).toEqual([4, 4]);
    using pinned = fromDLPack(probe.give({ ...float32, deviceType: 3, data }));
    expect(String(pinned.device)).toBe('cpu');
  });

  test('an import that the driver fails consumes nothing', () => {
    using ours = tensor([1, 2], { device });
    const capsule = toDLPack(ours);
    refusesWithoutStream(() => fromDLPack(capsule));
    using imported = fromDLPack(capsule);
    expect(imported.toArray()).toEqual([1, 2]);
  });

  test('a peer gives the turn back to every stream by way of a loan', () => {
    scope(() => {
      const ours = zeros([2], { device });
      const peers = fromSegment(device, pointerOf(ours), { nbytes: 8, dtype: 'float32' });
      withStream(first, () => peers.fill(7));
      ours.withSegment('write', (loan) =>
        fromDLPack(toDLPack(peers, { stream: loan.streamPointer })),
      );
      expect(withStream(second, () => ours.toArray())).toEqual([7, 7]);
    });
  });
});

describe('IPC', () => {
  test('memory is a zeroed segment of its own, which is never cached', () => {
    const shared = empty([3], { device, ipc: true });
    const handle = toIpc(shared.slice(0, 1));
    expect(handle).toMatchObject({ device, nbytes: 12, shape: [2], strides: [1], offset: 1 });
    expect(new Set(peek(pointerOf(shared), MiB / 2))).toEqual(new Set([0]));
    refuses(() => shared.resize([4]), 'NOT_RESIZABLE', /IPC/);
    refuses(() => fromIpc(handle), 'INVALID_ARGUMENT', /another process/);
    expect(memoryStats(device).reserved).toBe(2 * MiB);
    shared.dispose();
    expect(memoryStats(device).reserved).toBe(0);
  });

  test('gives no handle to a tensor that was disposed while the call waited', async () => {
    const shared = empty([3], { device, ipc: true });
    const exporting = toIpcAsync(shared);
    shared.dispose();
    await rejects(exporting, 'DISPOSED');
  });

  test('refuses other memory and bad handles', () => {
    using ordinary = zeros([3], { device });
    using shared = empty([3], { device, ipc: true });
    const handle = toIpc(shared);
    refuses(() => toIpc(ordinary), 'INVALID_ARGUMENT', /ipc: true/);
    refuses(() => empty([3], { ipc: true }), 'UNSUPPORTED', /cpu does not support/);
    refuses(() => fromIpc({ ...handle, handle: 'abcd' }), 'INVALID_ARGUMENT', /64 bytes/);
    refuses(() => fromIpc({ ...handle, offset: 1 }), 'OUT_OF_BOUNDS');
    refuses(() => fromIpc(undefined), 'INVALID_ARGUMENT', /toIpc/);
  });
});
