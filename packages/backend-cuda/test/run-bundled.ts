import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundle } from '../../../scripts/bundle.mjs';
import { linkBuild, scratchFolder } from './scratch.js';

/** AddressSanitizer prints this once about the emulator's fibers. */
const FIBER_NOTICE = /^==\d+==WARNING: ASan doesn't fully support makecontext.*\n/m;

/** Runs a TypeScript program that uses the package `backend`, in a process of its own. */
export async function runBundled(program, backend, argument, variables) {
  const folder = scratchFolder();
  const input = fileURLToPath(program);
  await bundle({ input, dir: join(folder, 'dist') });
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  mkdirSync(join(folder, 'build'));
  for (const owner of ['backend-cpu', backend]) linkBuild(owner, join(folder, 'build'));
  const { status, signal, stdout, stderr } = spawnSync(
    process.execPath,
    [join(folder, 'dist', `${basename(input, '.ts')}.js`), argument],
    { env: { ...process.env, ...variables }, encoding: 'utf8', timeout: 100_000 },
  );
  return {
    ending: signal ?? status,
    stderr: stderr.replace(FIBER_NOTICE, ''),
    report: stdout && JSON.parse(stdout),
  };
}
