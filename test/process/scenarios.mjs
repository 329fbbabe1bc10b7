// Whole programs on the built package: `node scenarios.mjs NAME DEVICE`. Each throws if it sees wrong.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { parentPort, Worker } from 'node:worker_threads';
import { empty, emptyCache, fromBuffer, full, memoryStats, tensor } from 'tensorferry';

const [name, device] = process.argv.slice(2);
const DROPPED = 10_000;
const MiB = 2 ** 20;
const bytes = { dtype: 'uint8' };

const inWorker = (scenario) => new Worker(new URL(import.meta.url), { argv: [scenario, device] });

function assertBounded(where) {
  assert.ok(memoryStats(where).reserved < 2500 * MiB, `${memoryStats(where).reserved} reserved`);
  assert.ok(process.memoryUsage.rss() < 3000 * MiB, `${process.memoryUsage.rss()} resident`);
}

const scenarios = {
  forgetTensors() {
    for (let index = 0; index < DROPPED; index++) {
      empty([64 * MiB], { ...bytes, device })
        .select(0, 0)
        .fill(1);
      assertBounded(device);
    }
  },

  forgetArrays() {
    const source = full([64 * MiB], 1, { ...bytes, device });
    for (let index = 0; index < DROPPED; index++) {
      const made = empty([64 * MiB], bytes);
      made.narrow(0, 0, 64).copyFrom(source.narrow(0, 0, 64));
      assert.equal(made.data()[0], 1);
      made.dispose();
      assertBounded('cpu');
    }
  },

  async copyForever() {
    const source = fromBuffer(new Uint8Array(32 * MiB));
    const target = empty([32 * MiB], { dtype: 'float16', device });
    for (let round = 0; ; round++) {
      const copying = target.copyFromAsync(source);
      parentPort?.postMessage('copying');
      if (round % 2 === 0) target.toBytes();
      await copying;
    }
  },

  async terminateWorkers() {
    for (let round = 0; round < 3; round++) {
      const workers = [0, 1, 2].map(() => inWorker('copyForever'));
      await Promise.all(workers.map((worker) => once(worker, 'message')));
      await setTimeout(5 * round);
      await Promise.all(workers.map((worker) => worker.terminate()));
      assert.deepEqual(tensor([1, 2]).to(device).toArray(), [1, 2]);
    }
  },

  async exitMidCopy() {
    await once(inWorker('copyForever'), 'message');
    full([64 * MiB], 1, bytes)
      .to(device)
      .toAsync({ device: 'cpu', dtype: 'float32' });
    process.exit(0);
  },

  async transferMidCopy() {
    const source = new Uint8Array(128 * MiB).fill(3);
    const target = new Uint8Array(128 * MiB);
    const borrower = fromBuffer(source);
    const made = empty([128 * MiB], { ...bytes, device });
    const copies = [made.copyFromAsync(borrower), fromBuffer(target).copyFromAsync(made)];
    // A closed port drops what it is sent, which frees the buffers unless they are held.
    const { port1 } = new MessageChannel();
    port1.close();
    for (const { buffer } of [source, target]) port1.postMessage(buffer, [buffer]);
    assert.equal(source.length, 0);
    await Promise.all(copies);
    assert.ok(Buffer.alloc(128 * MiB, 3).equals(made.toBytes()));
    assert.throws(() => borrower.toBytes(), { code: 'DISPOSED' });
  },

  async disposeWhileSending() {
    const server = createServer((_, response) => {
      const made = full([32 * MiB], 1, bytes);
      response.end(made.data());
      made.dispose();
      emptyCache();
      full([32 * MiB], 2, bytes).dispose();
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const [response] = await once(
      get({ host: '127.0.0.1', port: server.address().port, agent: false }),
      'response',
    );
    assert.ok(Buffer.concat(await response.toArray()).equals(Buffer.alloc(32 * MiB, 1)));
    server.close();
  },

  pastTwoToThe32() {
    const [rows, columns] = [2 ** 16 + 3, 2 ** 16];
    const wide = empty([rows, columns], { ...bytes, device });
    const column = tensor(Uint8Array.from({ length: rows }, (_, row) => row % 251));
    wide.copyFrom(column.unsqueeze(1));
    wide.select(0, -1).select(0, -2).fill(255);
    const turned = wide.permute(1, 0).to({ dtype: 'int8', memoryFormat: 'contiguous' });
    wide.dispose();
    const onHost = turned.to('cpu');
    assert.deepEqual(onHost.select(0, -1).toBytes(), column.toBytes());
    assert.deepEqual(onHost.select(1, -1).slice(0, -3).bitcast('uint8').toArray(), [27, 255, 27]);
  },
};

await scenarios[name]();
if (!parentPort) console.log('done');
