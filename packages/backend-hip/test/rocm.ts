// The parts of ROCm on this machine, if there are any.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const ROOTS = [process.env.ROCM_PATH, '/opt/rocm', '/usr'].filter(Boolean);

/** Skips the test if none of `paths` is there. */
function need(paths, skip) {
  const found = ROOTS.flatMap((root) => paths.map((path) => join(root, path))).find(existsSync);
  skip(!found, `${paths.join(' or ')} is not under ROCM_PATH, /opt/rocm or /usr`);
  return found;
}

export const needLibrary = (name, skip) => need([`lib/${name}.so.7`, `lib/${name}.so.6`], skip);

export const needHeader = (name, skip) => need([`include/${name}`], skip);
