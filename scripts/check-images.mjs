// Warns when the CUDA kernels that were built would not suit every user. With --strict, fails.
import { existsSync, readFileSync } from 'node:fs';

const RELEASE_TOOLKIT = '12.8';

const manifest = new URL('../packages/backend-cuda/build/cuda-images.json', import.meta.url);
const toolkit = existsSync(manifest) ? JSON.parse(readFileSync(manifest)).toolkit : undefined;

if (toolkit !== RELEASE_TOOLKIT) {
  const strict = process.argv.includes('--strict');
  console.error(
    `\n${strict ? 'ERROR' : 'WARNING'}: this build is not one to release. ${flaw()}\n` +
      `Set NVCC to the nvcc of CUDA ${RELEASE_TOOLKIT}; the README shows how to get it.\n`,
  );
  if (strict) process.exitCode = 1;
}

function flaw() {
  if (!toolkit) return 'It has no prebuilt CUDA kernels.';
  const need = Number(toolkit) >= 13 ? ', so they need driver 580 or later' : '';
  return `Its kernels were built with CUDA ${toolkit}${need}.`;
}
