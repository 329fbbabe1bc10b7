import { setImmediate } from 'node:timers/promises';
import {
  empty,
  fromBuffer,
  memoryStats,
  receive,
  revoke,
  scope,
  share,
  shareAsync,
  tensor,
  zeros,
} from 'tensorferry';
import { expect, test } from 'vitest';
import { reclaim } from '../src/memory/reclaim.js';
import { addSim, MiB, range, refuses, rejects } from './support.js';

function allocated() {
  reclaim();
  return memoryStats('cpu').allocated;
}

test('a ticket gives the same memory under the same view', () => {
  using sent = tensor(range(12), { shape: [3, 4], dtype: 'int16' });
  const view = sent.slice(1, 1, 3).flip(0);
  const ticket = structuredClone(share(view));
  expect(ticket).toMatchObject({ device: 'cpu', dtype: 'int16', shape: [3, 2] });
  using got = receive({ ...ticket, shape: [1e9], dtype: 'float64' });
  expect([got.dtype, got.strides, got.toArray()]).toEqual(['int16', [-4, 1], view.toArray()]);
  got.select(0, 0).fill(-1);
  expect(sent.select(0, 2).toArray()).toEqual([8, -1, -1, 11]);
});

test('the block is kept until the last holder lets go', () => {
  const before = allocated();
  const sent = tensor([1, 2, 3]);
  const [first, second] = [share(sent), share(sent)];
  sent.dispose();
  const relay = receive(first);
  const relayed = share(relay);
  relay.dispose();
  expect(revoke(second)).toBe(true);
  zeros([3]).dispose();
  scope(() => expect(receive(relayed).toArray()).toEqual([1, 2, 3]));
  expect(memoryStats('cpu').allocated).toBe(before);
});

test('a dropped ticket, a forgotten tensor and its array are all collected', () => {
  const before = allocated();
  const shared = () => scope(() => share(zeros([MiB])));
  (() => {
    shared();
    receive(shared());
    receive(shared()).data();
  })();
  expect(memoryStats('cpu').allocated).toBe(before + 12 * MiB);
  reclaim();
  expect(allocated()).toBe(before);
});

test("a received tensor's array outlives it", () => {
  const array = scope(() => [receive(share(tensor([7, 8]))).data()])[0];
  reclaim();
  zeros([2]).dispose();
  expect([...array]).toEqual([7, 8]);
});

test('a storage cannot be resized while it is shared', async () => {
  using sent = tensor([1, 2]);
  const got = receive(share(sent));
  refuses(() => sent.resize([1000]), 'NOT_RESIZABLE', /held by a ticket/);
  refuses(() => got.resize([1000]), 'NOT_RESIZABLE', /borrows/);
  expect([sent.storage.resizable, sent.shape]).toEqual([false, [2]]);
  got.dispose();
  expect(sent.resize([3]).toArray()).toEqual([1, 2, 0]);

  const using = sent.withData('write', () => setImmediate());
  const [sharing, resizing] = [shareAsync(sent), sent.resizeAsync([1000])];
  await rejects(resizing, 'NOT_RESIZABLE');
  await using;
  using late = receive(await sharing);
  expect([sent.shape, late.toArray()]).toEqual([[3], [1, 2, 0]]);
});

test('sharing follows earlier calls, and so do calls on what comes back', async () => {
  using sent = zeros([4]);
  const write = (value) =>
    sent.withData('write', async (array) => {
      await setImmediate();
      array.fill(value);
    });
  write(1);
  refuses(() => share(sent), 'UNSUPPORTED', /withData/);
  using got = receive(await shareAsync(sent));
  expect(got.toArray()).toEqual([1, 1, 1, 1]);
  write(2);
  expect(await got.slice(0, 2).toArrayAsync()).toEqual([2, 2]);
});

test('an empty tensor can be shared', () => {
  expect(receive(share(empty([0, 3]))).shape).toEqual([0, 3]);
});

test('what cannot be shared or received is refused', () => {
  const ticket = share(zeros([1]));
  receive(ticket).dispose();
  refuses(() => receive(ticket), 'DISPOSED', /ticket is spent/);
  expect(revoke(ticket)).toBe(false);
  refuses(() => receive({ key: new SharedArrayBuffer(1) }), 'DISPOSED');
  for (const other of [undefined, 5, JSON.parse(JSON.stringify(ticket))]) {
    refuses(() => receive(other), 'INVALID_ARGUMENT', /not a ticket/);
  }
  refuses(() => share(fromBuffer(new Uint8Array(4))), 'UNSUPPORTED', /borrowed.*clone/);
  refuses(() => share(empty([1], { device: 'meta' })), 'NO_DATA');
  refuses(() => share(empty([1], { device: addSim().at() })), 'UNSUPPORTED', /does not support/);
  refuses(() => share([1]), 'INVALID_ARGUMENT', /expected a Tensor/);
});
