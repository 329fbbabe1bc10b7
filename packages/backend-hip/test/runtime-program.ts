// Questions for the real HIP runtime. runtime.test.ts bundles this and names the one to ask.
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { cpuBackend } from '@tensorferry/backend-cpu';
import { devices, empty, registerBackend } from '@tensorferry/core';
import { thrownBy } from '../../backend-cuda/test/rig.js';
import { Session } from '../../gpu/src/session.js';
import { hipBackend } from '../src/index.js';
import { DRIVER_SYMBOLS } from '../src/symbols.js';
import { hip } from '../src/vendor.js';

const programs = {
  missingSymbols() {
    const addon = fileURLToPath(new URL('hip.node', hip.buildFolder));
    const { now } = new Session(addon, (failure) => new Error(failure));
    // The addon requires `init` first, and the absent `launch` keeps it from remembering the table.
    const isMissing = (init) => {
      const symbols = { ...DRIVER_SYMBOLS, init, launch: 'hipLast' };
      return !thrownBy(() => now.openDriver(process.env.LIBRARY, symbols)).message.endsWith(
        'hipLast',
      );
    };
    return [...Object.values(DRIVER_SYMBOLS), 'hipMadeUp'].filter(isMissing);
  },
  start() {
    registerBackend(cpuBackend);
    registerBackend(hipBackend);
    const { code, message } = thrownBy(() => empty([1], { device: 'hip' }));
    return { devices: devices().map(String), code, message };
  },
  async startAsync() {
    await hipBackend.prepare().catch(() => {});
    return programs.start();
  },
  async startInWorker() {
    const [report] = await once(
      new Worker(new URL(import.meta.url), { argv: ['startAsync'], stdout: true }).stdout,
      'data',
    );
    return JSON.parse(report);
  },
  startHereAndInWorker() {
    programs.start();
    return programs.startInWorker();
  },
  async startInWorkerAndHere() {
    await programs.startInWorker();
    return programs.start();
  },
  async startAndExit() {
    console.log(JSON.stringify(await programs.startInWorkerAndHere()));
    process.exit();
  },
};

console.log(JSON.stringify(await programs[process.argv[2]]()));
