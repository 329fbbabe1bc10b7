// Whole programs on the built package: `node scenarios.mjs NAME DEVICE`. Each throws if it sees wrong.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import {
  empty,
  emptyCache,
  fromDLPack,
  fromIpc,
  fromSegment,
  full,
  memoryStats,
  receive,
  setMemoryLimit,
  share,
  shareAsync,
  toDLPack,
  toIpc,
  zeros,
} from 'tensorferry';
import { loadProbe } from './probe/index.mjs';

const [name, device, argument] = process.argv.slice(2);
const MiB = 2 ** 20;
const LENGTH = 4 * MiB;
const onDevice = { dtype: 'int32', device };
const { STEERED_DRIVER } = process.env;
const controls = STEERED_DRIVER && createRequire(import.meta.url)(STEERED_DRIVER);

const inWorker = (scenario, data) =>
  new Worker(new URL(import.meta.url), { argv: [scenario, device], workerData: data });
const nextMessage = async (port) => (await once(port, 'message'))[0];
const ends = (view) => [view.select(0, 0).item(), view.select(0, -1).item()];

/** What a worker posted, once it has ended. */
async function lastWordOf(scenario, data) {
  const worker = inWorker(scenario, data);
  return (await Promise.all([nextMessage(worker), once(worker, 'exit')]))[0];
}

async function untilNothingIsAllocated() {
  while (memoryStats(device).allocated > 0) await setTimeout(1);
}

/** By the counts of the whole process: the stand-in driver's, and the host's limit. */
function assertAllGivenBack() {
  emptyCache();
  if (controls) {
    const { allocations, pins } = controls.live();
    assert.deepEqual([allocations, pins, controls.violations()], [0, 0, []]);
  }
  const { limit } = memoryStats('cpu');
  setMemoryLimit('cpu', 2 * MiB);
  empty([1]).dispose();
  setMemoryLimit('cpu', limit);
}

const scenarios = {
  make: () => parentPort.postMessage(share(full([LENGTH], 7, workerData))),
  async outliveMaker() {
    const got = receive(await lastWordOf('make', onDevice));
    assert.deepEqual([String(got.device).split(':')[0], ...ends(got)], [device, 7, 7]);
    got.fill(8).dispose();
    assertAllGivenBack();
  },
  async outliveMakerPinned() {
    const got = receive(await lastWordOf('make', { dtype: 'int32', pinned: true }));
    const pageable = controls?.calls()['pageable copy'];
    const moved = got.to(device);
    assert.deepEqual([got.pinned, controls?.calls()['pageable copy']], [true, pageable]);
    assert.deepEqual(ends(moved), [7, 7]);
    for (const each of [got, moved]) each.dispose();
    assertAllGivenBack();
  },

  async fillForever() {
    const got = receive(workerData);
    for (;;) {
      const filling = got.fillAsync(1);
      parentPort.postMessage('filling');
      await filling;
    }
  },
  async terminateHolder() {
    const sent = zeros([LENGTH], onDevice);
    const worker = inWorker('fillForever', share(sent));
    sent.dispose();
    await nextMessage(worker);
    assert.equal(memoryStats(device).allocated, 4 * LENGTH);
    await worker.terminate();
    await untilNothingIsAllocated();
    assertAllGivenBack();
  },

  /** As far as a `share` has got when its worker is terminated at the worst moment. */
  offerKeeper() {
    const own = zeros([1], onDevice);
    const { backend, index } = own.device.driver;
    own.withSegment('read', ({ segment }) => backend.interop.keep(index, segment));
    parentPort.postMessage('offered');
  },
  async abandonKeeper() {
    await lastWordOf('offerKeeper');
    assertAllGivenBack();
  },

  idle: () => parentPort.postMessage('started'),
  async loseTicket() {
    const sent = zeros([LENGTH], onDevice);
    await lastWordOf('idle', share(sent));
    sent.dispose();
    globalThis.gc();
    await untilNothingIsAllocated();
    assertAllGivenBack();
  },

  tryToReceive() {
    try {
      parentPort.postMessage(receive(workerData).item());
    } catch (error) {
      parentPort.postMessage(error.code);
    }
  },
  async raceForTicket() {
    const ticket = share(full([1], 7, onDevice));
    const outcomes = await Promise.all([0, 1, 2].map(() => lastWordOf('tryToReceive', ticket)));
    assert.deepEqual(outcomes.sort(), [7, 'DISPOSED', 'DISPOSED']);
  },

  async increment() {
    for (;;) {
      const got = receive(await nextMessage(parentPort));
      got.fill(got.select(0, -1).item() + 1);
      parentPort.postMessage(await shareAsync(got));
      got.dispose();
    }
  },
  async passBackAndForth() {
    const worker = inWorker('increment');
    let held = zeros([1000], onDevice);
    for (let round = 0; round < 100; round++) {
      worker.postMessage(share(held.fill(held.select(0, 0).item() + 1)));
      held.dispose();
      held = receive(await nextMessage(worker));
    }
    assert.deepEqual(ends(held), [200, 200]);
    held.dispose();
    await untilNothingIsAllocated();
    await worker.terminate();
  },

  neverYield() {
    setMemoryLimit(device, 96 * MiB);
    for (let round = 0; round < 40; round++) {
      const sent = empty([LENGTH], onDevice);
      const got = receive(share(sent));
      got.narrow(0, 0, 1).fill(round);
      if (round % 2 === 0) got.dispose();
      else loadProbe().take(toDLPack(got));
      if (round % 2 === 1) loadProbe().deleteOnAnotherThread();
      sent.dispose();
    }
  },

  dropCapsules() {
    setMemoryLimit(device, 96 * MiB);
    for (let round = 0; round < 20; round++) {
      const exported = empty([LENGTH], onDevice);
      toDLPack(exported);
      exported.dispose();
    }
  },

  giveCapsule() {
    globalThis.leftBehind = [toDLPack(zeros([1], onDevice)), fromDLPack(toDLPack(zeros([1])))];
    parentPort.postMessage(loadProbe().take(toDLPack(full([LENGTH], 7, onDevice))).data);
  },
  async deleteAfterExporterEnded() {
    const address = BigInt(await lastWordOf('giveCapsule'));
    const borrowed = fromSegment(device, address, { nbytes: 4 * LENGTH, dtype: 'int32' });
    assert.deepEqual(ends(borrowed), [7, 7]);
    borrowed.dispose();
    loadProbe().deleteOnAnotherThread();
    assertAllGivenBack();
  },

  async openAndChange() {
    const handle = JSON.parse(argument);
    assert.throws(() => fromIpc({ ...handle, nbytes: 2 ** 30 }), { code: 'OUT_OF_BOUNDS' });
    const opened = fromIpc(handle);
    assert.deepEqual(opened.toArray(), [7, 7]);
    opened.fill(8).dispose();
    assertAllGivenBack();
  },
  shareWithProcess() {
    const shared = full([2, 3], 7, { ...onDevice, ipc: true });
    const change = (handle) =>
      execFileSync(process.execPath, [
        fileURLToPath(import.meta.url),
        ...['openAndChange', device, JSON.stringify(handle)],
      ]);
    change(toIpc(shared.select(1, 1)));
    assert.deepEqual(shared.toArray().flat(), [7, 8, 7, 7, 8, 7]);
    shared.dispose();
    assertAllGivenBack();

    const forgotten = toIpc(full([2], 7, { ...onDevice, ipc: true }));
    globalThis.gc();
    assert.equal(memoryStats(device).allocated, 2 * MiB);
    change(forgotten);
  },
};

await scenarios[name]();
if (isMainThread) console.log('done');
