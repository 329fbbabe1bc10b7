// The examples that need an NVIDIA GPU. Each checks its own answers, and fails if they are wrong.
import { execFile, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { beforeEach, expect, test } from 'vitest';
import { cardAbsence } from '../../packages/backend-cuda/test/card.js';
import { findInToolkit } from '../../packages/backend-cuda/test/toolkit.js';

beforeEach(({ skip }) => skip(cardAbsence !== '', cardAbsence));

async function run(example, args, variables = {}) {
  const main = fileURLToPath(new URL(`../../examples/${example}/main.mjs`, import.meta.url));
  const env = { ...process.env, ...variables };
  return (await promisify(execFile)(process.execPath, [main, ...args], { env })).stdout;
}

test("vector search finds PyTorch's top ten, also among appended rows", async ({ skip }) => {
  const PYTHON = process.env.TENSORFERRY_PYTHON || 'python3';
  const { status } = spawnSync(PYTHON, [
    '-c',
    'import safetensors, torch; assert torch.cuda.is_available()',
  ]);
  skip(status !== 0, `${PYTHON} lacks safetensors or a PyTorch that sees the GPU`);
  const output = await run('vector-search', ['--rows', '30001', '--seconds', '0.05'], { PYTHON });
  expect(output).toMatch(/which makes 40001\nThe top ten of 256 queries equal those of PyTorch/);
});

test('cuBLAS multiplies two tensors on our stream', async ({ skip }) => {
  const library =
    process.env.CUBLAS_LIBRARY ||
    findInToolkit(...['lib64', 'lib'].map((folder) => `${folder}/libcublas.so`));
  skip(!library, 'libcublas is not in CUBLAS_LIBRARY, under CUDA_HOME or beside nvcc');
  expect(await run('cublas', [library])).toMatch(/^cuBLAS multiplied 300 x 500 by 500 x 200/);
});
