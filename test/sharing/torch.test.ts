// DLPack against the real libtorch. It runs on the built package, so build first.
import { devices } from 'tensorferry';
import { test } from 'vitest';
import { expectDone } from './run.js';
import { torchEnvironment } from './torch/index.mjs';

const python = process.env.TENSORFERRY_PYTHON;

test.for(['cpu', 'cuda'])('libtorch takes and gives views on %s', async (device, { skip }) => {
  skip(!python, 'TENSORFERRY_PYTHON names no Python with PyTorch');
  skip(!devices().some(({ type }) => type === device), 'there is no NVIDIA GPU');
  expectDone('exchange.mjs', [device], await torchEnvironment(python));
});
