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
  const quick = ['--device', 'cpu', '--scale', '0.0002', '--seconds', '0.0001', '--seed', '1'];
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [main, ...quick, '--folder', inputs, '--json', json, '--markdown', markdown, ...args],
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

test('a time limit leaves rows out, and says so', () => {
  const { results, markdown } = bench(
    '',
    '--peers',
    'none',
    '--filter',
    '^small',
    '--limit',
    '0.001',
  );
  expect(results).toEqual([]);
  expect(markdown).toContain('Small calls: 4 rows were not run');
});

test('the JavaScript peers agree', () => {
  const { status, results } = bench('', '--filter', '^javascript');
  expect(results.map(({ check }) => check)).toEqual(Array(5).fill('checked'));
  const timed = Object.entries(results[1].peers).filter(([, outcome]) => outcome.cost > 0);
  expect(timed.map(([name]) => name)).toEqual(['loop', 'tfjs', 'jaxjs']);
  expect(status).toBe(0);
});

// A few of the sweep's cases and of the casts stand for the rest.
const SOME = [
  '--cases',
  '12',
  '--skip',
  '^casts: (?!float8_e5m2)|^processes|^first call|memory for',
];

test('the GPU suite runs on the simulator', () => {
  const { status, results } = bench('', '--device', 'sim', '--peers', 'none', ...SOME);
  const refused = results.filter(({ ours }) => ours.refused).map(({ workload }) => workload.name);
  expect(results.length).toBeGreaterThan(150);
  expect(refused.join()).toMatch(/^((launch|cached|share|DLPack|toIpc|fromSegment)[^,]*,?)+$/);
  expect(status).toBe(0);
});

test('processes, first calls and cold loads are timed', () => {
  const filter = '^processes: (import|.*inspect)|^first call: load|^cold.*gguf';
  const { status, results } = bench('', '--peers', 'dd', '--filter', filter);
  expect(results.map(({ ours }) => ours.cost > 0)).toEqual(Array(5).fill(true));
  expect(status).toBe(0);
});

test('PyTorch and NumPy agree on the CPU suite', ({ skip }) => {
  const python = process.env.TENSORFERRY_PYTHON ?? 'python3';
  const absent = spawnSync(python, ['-c', 'import numpy, safetensors.torch']).status !== 0;
  skip(absent, `${python} lacks PyTorch, NumPy or safetensors; set TENSORFERRY_PYTHON`);
  const { status, results } = bench(python, '--peers', 'torch,numpy', ...SOME);
  expect(results.filter(({ check }) => check === 'checked').length).toBeGreaterThan(100);
  expect(status).toBe(0);
});
