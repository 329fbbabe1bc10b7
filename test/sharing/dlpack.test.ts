import { setImmediate } from 'node:timers/promises';
import {
  DTYPES,
  empty,
  fromBuffer,
  fromDLPack,
  memoryStats,
  readInto,
  scope,
  share,
  tensor,
  toDLPack,
  toDLPackAsync,
  zeros,
} from 'tensorferry';
import { beforeEach, expect, test } from 'vitest';
import { reclaim } from '../../packages/core/src/memory/reclaim.js';
import { addSim, range, refuses, rejects } from '../../packages/core/test/support.js';
import { buildProbe } from './probe/index.mjs';

const probe = await buildProbe();
const addressOf = (view) => Number(view.withSegment('read', ({ pointer }) => pointer));
const FLOAT32 = { major: 1, deviceType: 1, code: 2, bits: 32, lanes: 1 };
const theirs = Float32Array.from(range(12));
const give = (fields) =>
  probe.give({ ...FLOAT32, data: addressOf(fromBuffer(theirs)), shape: [12], ...fields });

async function collect() {
  reclaim();
  await setImmediate();
  await setImmediate();
}

beforeEach(async () => {
  theirs.set(range(12));
  await collect();
  probe.newDeleterCalls();
});

test('an export describes the view, and holds the block until its deleter is called', () => {
  const ours = zeros([3, 1, 4]);
  const view = ours.flip(0, 1).slice(2, 1, 4, 2);
  expect(probe.take(toDLPack(view, { readOnly: true }))).toEqual({
    ...FLOAT32,
    flags: 1,
    data: addressOf(ours) + 9 * 4,
    byteOffset: 0,
    deviceId: 0,
    shape: [3, 1, 2],
    strides: [-4, 4, 2],
  });
  refuses(() => ours.resize([1000]), 'NOT_RESIZABLE', /DLPack/);
  ours.dispose();
  expect(memoryStats('cpu').allocated).toBe(512);
  probe.deleteOnAnotherThread();
  expect(memoryStats('cpu').allocated).toBe(0);
});

test('an empty export has null data', () => {
  expect(probe.take(toDLPack(empty([0, 2])))).toMatchObject({ data: 0, shape: [0, 2] });
  probe.deleteOnAnotherThread();
});

test('an export keeps a borrowed buffer through a transfer', () => {
  const array = Float32Array.from(range(1000));
  const capsule = toDLPack(fromBuffer(array));
  structuredClone(array, { transfer: [array.buffer] });
  reclaim();
  expect([...fromDLPack(capsule).toTypedArray()]).toEqual(range(1000));
});

test.each(DTYPES)('%s makes the round trip', (dtype) => {
  scope(() => expect(fromDLPack(toDLPack(zeros([2], { dtype }))).dtype).toBe(dtype));
});

test('an import takes a byte offset, and null or negative strides', () => {
  scope(() => {
    const rows = fromDLPack(give({ shape: [2, 2], byteOffset: 8 }));
    expect(rows.toArray().flat()).toEqual([2, 3, 4, 5]);
    const back = fromDLPack(give({ shape: [2, 2], strides: [-5, 1], byteOffset: 28 }));
    expect([back.toArray().flat(), back.storage.nbytes]).toEqual([[7, 8, 2, 3], 28]);
    back.fill(-1);
    expect(rows.data()).toEqual(Float32Array.of(-1, -1, 4, 5));
    expect(theirs[8]).toBe(-1);
    refuses(() => rows.resize([100]), 'NOT_RESIZABLE');
    refuses(() => share(rows), 'UNSUPPORTED', /borrowed/);
  });
});

test('the deleter is called once, after the last owner, pending call and array', async () => {
  const imported = fromDLPack(give());
  const using = imported.withData('read', (array) => setImmediate(array[3]));
  imported.dispose();
  expect(probe.newDeleterCalls()).toBe(0);
  expect(await using).toBe(3);
  await collect();
  expect(probe.newDeleterCalls()).toBe(1);

  const capsule = give();
  fromDLPack(capsule).dispose();
  refuses(() => fromDLPack(capsule), 'DISPOSED', /already consumed/);
  expect(probe.newDeleterCalls()).toBe(1);
});

test('forgotten imports and unconsumed capsules are collected', async () => {
  (() => {
    fromDLPack(give());
    scope(() => void toDLPack(fromDLPack(give())));
  })();
  await collect();
  await collect();
  expect(probe.newDeleterCalls()).toBe(2);
});

test('a read-only import refuses every write, and stays read-only when passed on', async () => {
  using imported = fromDLPack(give({ flags: 1 }));
  const writes = [
    () => imported.fill(1),
    () => imported.copyFrom(zeros([12])),
    () => imported.copyFrom(zeros([12]), { scale: 2 }),
    () => imported.data(),
    () => imported.withSegment('write', () => {}),
  ];
  for (const write of writes) refuses(write, 'INVALID_ARGUMENT', /read-only/);
  const asyncWrites = [
    () => imported.withData('write', () => {}),
    () => readInto([{ tensor: imported, position: 0 }], new Uint8Array(48)),
  ];
  for (const write of asyncWrites) await rejects(write(), 'INVALID_ARGUMENT', /read-only/);
  expect(imported.toArray()).toEqual(range(12));
  expect(probe.take(toDLPack(imported)).flags).toBe(1);
  probe.deleteOnAnotherThread();
});

test('calls on an export and on its import keep their order', async () => {
  using ours = tensor(range(4));
  const using = ours.withData('write', async (array) => array.fill(await setImmediate(1)));
  using again = fromDLPack(await toDLPackAsync(ours.slice(0, 2)));
  expect(again.toArray()).toEqual([1, 1]);
  await using;
  again.withData('write', async (array) => array.fill(await setImmediate(2)));
  expect(await ours.slice(0, 3).toArrayAsync()).toEqual([2]);
});

test.each([
  [{ lanes: 4 }, 'UNSUPPORTED', /no dtype/],
  [{ deviceType: 7 }, 'UNSUPPORTED', /type 7/],
  [{ deviceType: 2, deviceId: 99 }, 'DEVICE_UNAVAILABLE', /id 99/],
  [{ shape: [-1] }, 'INVALID_ARGUMENT', /shape/],
  [{ shape: Array(33).fill(1) }, 'INVALID_ARGUMENT', /33 dimensions/],
  [{ strides: [2 ** 52] }, 'INVALID_ARGUMENT', /address/],
  [{ rank: -1 }, 'INVALID_ARGUMENT', /bad rank/],
  [{ data: 0 }, 'INVALID_ARGUMENT', /no shape or data/],
])('an import of %j is refused, and consumes nothing', (fields, code, message) => {
  const capsule = give(fields);
  for (const _ of range(2)) refuses(() => fromDLPack(capsule), code, message);
  expect(probe.newDeleterCalls()).toBe(0);
});

test('another major version is deleted unread', () => {
  refuses(() => fromDLPack(give({ major: 2 })), 'UNSUPPORTED', /1\.x/);
  expect(probe.newDeleterCalls()).toBe(1);
});

test('bad arguments are refused', () => {
  refuses(() => fromDLPack({}), 'INVALID_ARGUMENT', /not a capsule/);
  refuses(() => toDLPack(zeros([1]), { stream: 1 }), 'INVALID_ARGUMENT', /bigint/);
  refuses(() => toDLPack(empty([1], { device: 'meta' })), 'NO_DATA');
  refuses(() => toDLPack(empty([1], { device: addSim().at() })), 'UNSUPPORTED');
});
