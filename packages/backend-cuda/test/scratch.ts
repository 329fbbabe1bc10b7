import { mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

/** A folder that lasts as long as the current test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tensorferry-gpu-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Links the built files of a package into `folder`. */
export function linkBuild(packageName, folder, wanted = /./) {
  const build = fileURLToPath(new URL(`../../${packageName}/build`, import.meta.url));
  for (const name of readdirSync(build)) {
    if (name !== 'test' && wanted.test(name)) symlinkSync(join(build, name), join(folder, name));
  }
}
