// How workers and processes end, on the stand-in and on a real card alike.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { bundle } from '../../../scripts/bundle.mjs';
import { linkBuild, scratchFolder } from './scratch.js';

/** AddressSanitizer prints this once about the emulator's fibers. */
const FIBER_NOTICE = /^==\d+==WARNING: ASan doesn't fully support makecontext.*\n/m;

export async function runProgram(name, variables) {
  const folder = scratchFolder();
  const input = fileURLToPath(new URL('lifecycle-program.ts', import.meta.url));
  await bundle({ input, dir: join(folder, 'dist') });
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  mkdirSync(join(folder, 'build'));
  for (const owner of ['backend-cpu', 'backend-cuda']) linkBuild(owner, join(folder, 'build'));
  const { status, signal, stdout, stderr } = spawnSync(
    process.execPath,
    [join(folder, 'dist/lifecycle-program.js'), name],
    { env: { ...process.env, ...variables }, encoding: 'utf8', timeout: 100_000 },
  );
  return {
    ending: signal ?? status,
    stderr: stderr.replace(FIBER_NOTICE, ''),
    report: stdout && JSON.parse(stdout),
  };
}

export function lifecycleSuite(variables) {
  test('workers that are terminated mid-copy leave the device usable', async () => {
    const result = await runProgram('terminateWorkers', variables);
    expect(result).toMatchObject({ ending: 0, stderr: '', report: { bytes: [1, 2, 3] } });
  });

  test.each(['exitMidCopy', 'exitMidStart'])('process.exit() is clean: %s', async (name) => {
    expect(await runProgram(name, variables)).toMatchObject({ ending: 7, stderr: '' });
  });

  test('an uncaught exception mid-copy is not a crash', async () => {
    const result = await runProgram('throwMidCopy', variables);
    expect(result).toMatchObject({ ending: 1, stderr: expect.stringContaining('on purpose') });
  });

  test('a wait keeps the process alive, and idle threads do not', async () => {
    const result = await runProgram('endNaturally', variables);
    expect(result).toEqual({ ending: 0, stderr: '', report: 'settled' });
  });

  test("no promise needs libuv's pool", async () => {
    const PIPE = join(scratchFolder(), 'pipe');
    execFileSync('mkfifo', [PIPE]);
    const result = await runProgram('withBusyPool', { ...variables, PIPE, UV_THREADPOOL_SIZE: 1 });
    expect(result).toEqual({ ending: 0, stderr: '', report: 'settled' });
  });
}
