// Programs that end in awkward ways. lifecycle-suite.ts bundles this and names the one to run.
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { cudaBackend as backend } from '../src/index.js';
import { at, hostSpan, pattern, rig } from './rig.js';

const { allocator, copyEngine, guard } = backend;
const CHUNK = 2 ** 20;
const { STEER_STAND_IN, TENSORFERRY_CUDA_LIBRARY } = process.env;
const controls = STEER_STAND_IN && createRequire(import.meta.url)(TENSORFERRY_CUDA_LIBRARY);

/** Keeps copies, launches, waits, allocations and pins in flight for ever. */
async function churn(onStarted) {
  await backend.prepare(0);
  const gpu = rig(backend);
  const [span, place] = [hostSpan(CHUNK), gpu.allocate(CHUNK)];
  await allocator.pinAsync(0, span);
  for (const other = hostSpan(CHUNK); ; ) {
    const slowCalls = Promise.all([
      allocator.allocateAsync(0, CHUNK),
      allocator.pinAsync(0, other),
    ]);
    copyEngine.write(place, span, gpu.stream);
    const event = gpu.mark();
    // These come after the event, so that work is always left in the queue.
    copyEngine.fill(at(place, 16), Uint8Array.of(1), 64, gpu.stream);
    copyEngine.read(span, place, gpu.stream);
    const done = guard.streams.whenDone(event);
    onStarted();
    const [[segment]] = await Promise.all([slowCalls, done]);
    guard.streams.destroyEvent(event);
    allocator.free(0, segment);
    allocator.unpin(0, other);
  }
}

const startWorker = (program) => new Worker(new URL(import.meta.url), { workerData: program });
const report = (value) => console.log(JSON.stringify(value));

const programs = {
  churnInWorker: () => churn(() => parentPort.postMessage('started')),
  prepareInWorker() {
    backend.prepare(0);
    parentPort.postMessage('started');
  },
  leaveEverything() {
    const gpu = rig(backend);
    allocator.pin(0, hostSpan(CHUNK));
    gpu.upload(pattern(512));
    gpu.mark();
  },

  async terminateWorkers() {
    for (let round = 0; round < 6; round++) {
      const workers = ['prepareInWorker', 'churnInWorker', 'churnInWorker'].map(startWorker);
      const endings = workers.map(async (worker) => {
        await once(worker, 'message');
        await sleep(round);
        await worker.terminate();
      });
      await Promise.all([...endings, once(startWorker('leaveEverything'), 'exit')]);
    }
    const left = controls && { ...controls.live(), violations: controls.violations() };
    const gpu = rig(backend);
    report({ left, bytes: [...gpu.download(gpu.upload(Uint8Array.of(1, 2, 3)), 3)] });
  },
  async exitMidCopy() {
    await once(startWorker('churnInWorker'), 'message');
    let rounds = 0;
    await churn(() => ++rounds === 20 && process.exit(7));
  },
  async exitMidStart() {
    await backend.prepare();
    controls?.delay('cuDevicePrimaryCtxRetain', 100);
    backend.prepare(0);
    await sleep(5);
    process.exit(7);
  },
  async throwMidCopy() {
    setTimeout(() => {
      throw new Error('on purpose');
    }, 500);
    await churn(() => {});
  },
  async endNaturally() {
    await backend.prepare(0);
    const gpu = rig(backend);
    gpu.upload(pattern(512));
    guard.streams.whenDone(gpu.mark()).then(() => report('settled'));
  },
  async withBusyPool() {
    // Opening a pipe that has no writer takes up the pool's only thread.
    const blocked = open(process.env.PIPE);
    await backend.prepare(0);
    await Promise.all([allocator.allocateAsync(0, 512), allocator.pinAsync(0, hostSpan(4096))]);
    await guard.streams.whenDone(rig(backend).mark());
    report('settled');
    openSync(process.env.PIPE, 'w');
    await (await blocked).close();
  },
  importOnly() {
    report(
      process.report.getReport().sharedObjects.filter((path) => /\/(lib)?cuda[^/]*$/.test(path)),
    );
  },
};

await programs[isMainThread ? process.argv[2] : workerData]();
