import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { temporaryFolder } from './rig.js';

const native = fileURLToPath(new URL('../native', import.meta.url));
const stress = fileURLToPath(new URL('pool-stress.cc', import.meta.url));

function buildAndRun(sources, input?: string) {
  const program = join(temporaryFolder(), 'program');
  const flags = ['-std=c++17', '-O1', '-g', '-pthread', '-fsanitize=thread', `-I${native}`];
  // A preloaded AddressSanitizer cannot share a process with ThreadSanitizer.
  const options = { encoding: 'utf8', env: { ...process.env, LD_PRELOAD: '' }, timeout: 100_000 };
  const compiler = process.env.CXX ?? 'c++';
  const built = spawnSync(compiler, [...flags, ...sources, '-o', program], { ...options, input });
  return built.status === 0 ? spawnSync(program, options) : built;
}

test('the pool has no data race', ({ skip }) => {
  const probe = buildAndRun(['-xc++', '-'], 'int main() {}');
  skip(probe.status !== 0, `ThreadSanitizer does not work here: ${probe.error ?? probe.stderr}`);
  expect(buildAndRun([stress, join(native, 'pool.cc')])).toMatchObject({
    status: 0,
    stdout: 'passed\n',
    stderr: '',
  });
});
