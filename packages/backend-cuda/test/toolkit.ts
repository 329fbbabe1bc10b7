// The CUDA toolkit on this machine, if there is one.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const nvcc = process.env.NVCC || 'nvcc';

/** nvcc may be a wrapper script, so it is asked where it lives. */
function besideNvcc() {
  const args = ['--dryrun', '-E', '-x', 'cu', '/dev/null'];
  const here = spawnSync(nvcc, args, { encoding: 'utf8' }).stderr?.match(/_HERE_=(.*)/)?.[1];
  return here && join(here, '..');
}

const roots = [process.env.CUDA_HOME, besideNvcc()].filter(Boolean).flatMap((root) => {
  const targets = join(root, 'targets');
  const names = existsSync(targets) ? readdirSync(targets) : [];
  return [root, ...names.map((name) => join(targets, name))];
});

export const findInToolkit = (...paths) =>
  roots.flatMap((root) => paths.map((path) => join(root, path))).find(existsSync);
