// The real HIP runtime, with its GPUs hidden if it has any.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runBundled } from '../../backend-cuda/test/run-bundled.js';
import { needLibrary } from './rocm.js';

async function ask(name, skip) {
  const LIBRARY = needLibrary('libamdhip64', skip);
  // conda-forge's build needs a later C++ library than the one that Node may have loaded.
  const ownCxx = join(LIBRARY, '../libstdc++.so.6');
  const program = new URL('runtime-program.ts', import.meta.url);
  const { report, ...rest } = await runBundled(program, 'backend-hip', name, {
    LIBRARY,
    ROCM_PATH: join(LIBRARY, '../..'),
    ROCR_VISIBLE_DEVICES: '-1',
    ...(existsSync(ownCxx) && { LD_PRELOAD: ownCxx }),
  });
  expect(rest).toEqual({ ending: 0, stderr: '' });
  return report;
}

test('has every symbol in the table', async ({ skip }) => {
  expect(await ask('missingSymbols', skip)).toEqual(['hipMadeUp']);
});

// Whether the runtime survives exit depends on which threads loaded it and called it.
const STARTS = [
  'start',
  'startAsync',
  'startInWorker',
  'startHereAndInWorker',
  'startInWorkerAndHere',
  'startAndExit',
];

test.for(STARTS)('gives zero devices and the reason, and exits: %s', async (name, { skip }) => {
  expect(await ask(name, skip)).toEqual({
    devices: ['cpu'],
    code: 'DEVICE_UNAVAILABLE',
    message: expect.stringMatching(
      /hipInit failed with hipError(No|Invalid)Device \(10[01]\): .*`rocminfo` lists a GPU/s,
    ),
  });
});
