import { execFile } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'rolldown';
import { expect, test } from 'vitest';
import { MiB, temporaryFolder } from './rig.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Plain Node cannot run the TypeScript source, so the scenario gets a bundle of it. */
async function run(scenario, { threads = '3', built = true } = {}) {
  const folder = temporaryFolder();
  const file = join(folder, 'dist/cpu.mjs');
  await build({ input: here('../src/index.ts'), platform: 'node', output: { file } });
  if (built) symlinkSync(here('../build'), join(folder, 'build'));
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [here('scenarios.mjs'), pathToFileURL(file).href, scenario],
    { env: { ...process.env, TENSORFERRY_THREADS: threads }, timeout: 100_000 },
  );
  return JSON.parse(stdout);
}

test.for(['1', '2', '9'])(
  'with %s threads, only a promise keeps the process alive',
  async (threads) => {
    expect(await run('awaitCopy', { threads })).toEqual({
      last: 7,
      device: expect.stringContaining(`, ${threads} thread`),
    });
  },
);

test('workers that are terminated mid-copy free their memory', async () => {
  expect(await run('terminateWorkers')).toBe(0);
});

test('the process can exit mid-copy', async () => {
  expect(await run('exitMidCopy')).toBe('exiting');
});

test('an exposed buffer outlives the worker that made it, and no other segment does', async () => {
  expect(await run('outliveWorker')).toEqual({ held: MiB, last: 9, dropped: 0 });
});

test('a missing addon is reported with a cure', async () => {
  await expect(run('awaitCopy', { built: false })).rejects.toThrow(
    /cannot load .*cpu\.node.*DEVICE_UNAVAILABLE.*cure: .*C\+\+17 compiler/s,
  );
});
