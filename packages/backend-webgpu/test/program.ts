// Whole programs, for what only a process of its own can show.
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { parentPort, Worker } from 'node:worker_threads';
import { backendReports, deviceAsync, registerBackend, tensor } from 'tensorferry';
import webgpu, { webgpuBackend } from '../src/index.js';

registerBackend(webgpu);

const upload = (device = 'webgpu') => tensor([1, 2]).toAsync(device);
const startWorker = (program) => new Worker(new URL(import.meta.url), { argv: [program] });

async function collectGarbage() {
  for (let round = 0; round < 3; round++) await setImmediate().then(() => globalThis.gc());
}

const programs = {
  async importOnly() {
    return process.report.getReport().sharedObjects.filter((path) => path.includes('dawn'));
  },
  async roundTrip() {
    const x = await upload();
    await collectGarbage();
    return x.flip(0).toArrayAsync();
  },
  async endWithWorkQueued() {
    return (await upload()).to('float16').fill(3).dtype;
  },
  async exitDuringRead() {
    (await upload()).toArrayAsync();
    await setImmediate();
    process.exit(0);
  },
  async dropOwnGpu() {
    await import('webgpu').then(async ({ create }) => {
      const gpu = create([]);
      const device = await (await gpu.requestAdapter()).requestDevice();
      registerBackend(webgpuBackend({ device, gpu, type: 'own' }));
    });
    await collectGarbage();
    return tensor([1, 2], { device: 'own' }).toArrayAsync();
  },
  async ownGpuInWorker() {
    await once(startWorker('dropOwnGpu'), 'exit');
  },
  async terminateWorker() {
    const worker = startWorker('readUntilStopped');
    const [report] = await once(worker, 'message');
    await worker.terminate();
    return report;
  },
  async readUntilStopped() {
    try {
      const x = await upload();
      parentPort.postMessage('reading');
      for (;;) await x.toArrayAsync();
    } catch ({ code, message }) {
      parentPort.postMessage({ code, message });
    }
  },
  async noAdapter() {
    const { create } = await import('webgpu');
    const gpu = Object.assign(create([]), { requestAdapter: async () => null });
    registerBackend(webgpuBackend({ gpu, type: 'absent' }));
    const { code } = await deviceAsync('absent').catch((error) => error);
    return { code, ...(await backendReports()).at(-1).problem };
  },
};

const result = await programs[process.argv[2]]();
if (result !== undefined) console.log(JSON.stringify(result));
