import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bundle } from '../scripts/bundle.mjs';
import { readManifest, root } from '../scripts/workspace.mjs';

const dir = join(root, 'bench/build/test');
const main = join(dir, 'main.js');
const scratch = mkdtempSync(join(tmpdir(), 'bench-test-'));
const inputs = join(scratch, 'inputs');

beforeAll(async () => {
  mkdirSync(inputs);
  const external = Object.keys(readManifest(join(root, 'bench')).dependencies);
  await bundle({ input: join(root, 'bench/main.ts'), dir, external });
});
afterAll(() => rmSync(scratch, { recursive: true }));

function bench(python, ...args) {
  const [json, markdown] = ['out.json', 'out.md'].map((name) => join(scratch, name));
  const quick = ['--device', 'cpu', '--scale', '0.0002', '--seconds', '0.0001', '--folder', inputs];
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [main, ...quick, '--json', json, '--markdown', markdown, ...args],
    { cwd: root, encoding: 'utf8', env: { ...process.env, TENSORFERRY_PYTHON: python } },
  );
  expect(stderr).toBe('');
  expect(readdirSync(inputs)).toEqual([]);
  const results = JSON.parse(readFileSync(json, 'utf8')).groups.flatMap((group) => group.results);
  return { status, stdout, results, markdown: readFileSync(markdown, 'utf8') };
}

/** A stand-in for Python: our own process, with its requests edited by `sed` on the way in. */
function impostor(edit) {
  const path = join(scratch, 'python');
  const serve = `'${process.execPath}' '${main}' --serve tensorferry --device cpu`;
  writeFileSync(path, `#!/bin/bash\nexec ${serve} < <(exec sed -u '${edit}' 2>&-)\n`, {
    mode: 0o755,
  });
  return path;
}

test('a missing peer is named, and its rows are not called checked', () => {
  const { status, stdout, results } = bench(
    join(scratch, 'absent'),
    '--filter',
    'small calls: .*8x8',
  );
  expect(stdout).toMatch(/PyTorch is missing: .*ENOENT/);
  expect(stdout).toMatch(/NumPy is missing: .*ENOENT/);
  expect(results.map(({ check }) => check)).toEqual(Array(4).fill('unchecked'));
  expect(status).toBe(0);
});

test('the same elements in another order fail the run, and the other rows go on', () => {
  const python = impostor('s/"dims":\\[1,0\\]/"dims":[0,1]/');
  const filter = 'existing tensor: (transpose \\S+ uint8|reverse)';
  const { status, results, markdown } = bench(python, '--peers', 'torch', '--filter', filter);
  expect(results.map(({ check }) => check)).toEqual(['MISMATCH', 'checked']);
  expect(markdown).toMatch(/MISMATCH in transpose .* but PyTorch made/);
  expect(markdown).toMatch(/geometric mean .*\(1 of 2\)/);
  expect(status).toBe(1);
});

test('a peer that dies costs one row', () => {
  const python = impostor('/"name":"empty"/Q');
  const { status, results } = bench(python, '--peers', 'torch', '--filter', 'small calls: .*8x8');
  expect(results.map(({ check }) => check)).toEqual(['unchecked', ...Array(3).fill('checked')]);
  expect(results[0].peers.torch.refused).toBe('failed');
  expect(status).toBe(1);
});

test('every GPU workload runs on the simulator', () => {
  const { status, results } = bench(
    '',
    '--device',
    'sim',
    '--peers',
    'none',
    '--skip',
    'casts|processes',
  );
  expect(results.length).toBeGreaterThan(30);
  expect(results.filter(({ ours }) => ours.refused === 'failed')).toEqual([]);
  expect(status).toBe(0);
});

test.for(['cpu', 'gpu'])('PyTorch agrees on the whole %s suite', (suite, { skip }) => {
  const python = process.env.TENSORFERRY_PYTHON ?? 'python3';
  const absent = spawnSync(python, ['-c', 'import numpy, safetensors.torch']).status !== 0;
  skip(absent, `${python} lacks PyTorch, NumPy or safetensors; set TENSORFERRY_PYTHON`);
  const args = [
    '--suite',
    suite,
    '--peers',
    'torch',
    '--skip',
    'casts|processes|first call|growth',
  ];
  const { status, results } = bench(python, ...args);
  expect(results.filter(({ check }) => check === 'checked').length).toBeGreaterThan(100);
  expect(status).toBe(0);
});
