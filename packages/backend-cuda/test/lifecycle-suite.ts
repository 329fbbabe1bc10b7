// How workers and processes end, on the stand-in and on a real card alike.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runBundled } from './run-bundled.js';
import { scratchFolder } from './scratch.js';

export const runProgram = (name, variables) =>
  runBundled(new URL('lifecycle-program.ts', import.meta.url), 'backend-cuda', name, variables);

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
