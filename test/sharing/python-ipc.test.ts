import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { devices } from 'tensorferry';
import { expect, test } from 'vitest';

const example = fileURLToPath(new URL('../../examples/python-ipc/main.mjs', import.meta.url));
const python = process.env.TENSORFERRY_PYTHON;

test('CuPy changes our tensor from another process', ({ skip }) => {
  skip(!devices().some(({ type }) => type === 'cuda'), 'there is no NVIDIA GPU');
  const hasCupy = python && spawnSync(python, ['-c', 'import cupy']).status === 0;
  skip(!hasCupy, 'TENSORFERRY_PYTHON names no Python with CuPy');
  expect(execFileSync(process.execPath, [example, python], { encoding: 'utf8' })).toMatch(
    /changed 2048 x 1024 int32.*each odd row has lost its minimum/s,
  );
});
