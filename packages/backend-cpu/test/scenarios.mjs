// Programs that need a process of their own: `node scenarios.mjs BUNDLE NAME` prints the result.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';

const MiB = 2 ** 20;
const [bundle, name] = process.argv.slice(2);
const { cpuBackend } = await import(bundle);
const host = cpuBackend.createHost();
const { memory, watcher } = host;

const usedBytes = () => memory.info().total - memory.info().free;
const spawn = (role) => new Worker(new URL(import.meta.url), { argv: [bundle, role] });

/** Returns a function that starts a copy from a segment into a held buffer. */
function copier(nbytes) {
  const src = memory.allocate(nbytes);
  memory.view(src.address, nbytes).fill(7);
  const dst = new Uint8Array(nbytes);
  memory.hold(dst.buffer);
  return [() => host.copyBytes(memory.addressOf(dst.buffer), src.address, nbytes, false), dst];
}

async function copyForever() {
  const [start] = copier(16 * MiB);
  const [startAnother] = copier(MiB);
  watcher.watch(start);
  for (let round = 0; ; round++) {
    const promise = start().promise();
    if (round === 0) parentPort?.postMessage('busy');
    startAnother().wait();
    await promise;
  }
}

const scenarios = {
  copyForever,

  async awaitCopy() {
    const [start, dst] = copier(64 * MiB);
    await start().promise();
    return { last: dst.at(-1), device: host.describe().devices[0] };
  },

  async terminateWorkers() {
    for (let round = 0; round < 4; round++) {
      const workers = Array.from({ length: 3 }, () => spawn('copyForever'));
      await Promise.all(workers.map((worker) => once(worker, 'message')));
      await Promise.all(workers.map((worker) => worker.terminate()));
    }
    return usedBytes();
  },

  async exitMidCopy() {
    await once(spawn('copyForever'), 'message');
    copier(64 * MiB)[0]().promise();
    console.log(JSON.stringify('exiting'));
    process.exit(0);
  },

  giveBuffer() {
    memory.allocate(8 * MiB);
    const { buffer } = memory.expose(memory.allocate(MiB), 0, MiB);
    new Uint8Array(buffer).fill(9);
    parentPort.postMessage(buffer, [buffer]);
  },

  async outliveWorker() {
    const worker = spawn('giveBuffer');
    const buffers = [];
    worker.on('message', (buffer) => buffers.push(buffer));
    await once(worker, 'exit');
    const held = usedBytes();
    const last = (() => new Uint8Array(buffers.pop()).at(-1))();
    await setImmediate();
    watcher.collectGarbage();
    return { held, last, dropped: usedBytes() };
  },
};

const result = await scenarios[name]();
if (isMainThread) console.log(JSON.stringify(result));
