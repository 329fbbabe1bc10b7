// In a file of its own, because an import goes to the first backend that has its kind of GPU.
import { compileKernel, empty, fromDLPack, registerBackend, toDLPack } from 'tensorferry';
import { expect, test } from 'vitest';
import { refuses, rejects } from '../../core/test/support.js';
import { cardAbsence } from './card.js';
import { freshMachine } from './fresh-machine.js';
import { nvrtcInToolkit } from './toolkit.js';

test('a read-only import goes to a const pointer, and to no other', async ({ skip }) => {
  const library = nvrtcInToolkit();
  skip(!library, 'libnvrtc is neither under CUDA_HOME nor beside nvcc');
  const device = cardAbsence ? 'stand_in' : 'cuda';
  const { backend } = freshMachine({ variables: { TENSORFERRY_NVRTC_LIBRARY: library } });
  registerBackend({ ...backend, type: 'stand_in', prepare: undefined });

  // It writes what the stand-in's echo of a launch does.
  const source = '__global__ void k(int* out, const int*) { *out = gridDim.x; }';
  const kernel = compileKernel(source, { device });
  const [out, owner] = [0, 1].map(() => empty([64], { device, dtype: 'int32' }));
  const readOnly = fromDLPack(toDLPack(owner, { readOnly: true }));
  kernel.launch({ grid: 5, block: 1 }, out, readOnly);
  expect(out.toArray()[0]).toBe(5);

  const args = [{ grid: 1, block: 1 }, readOnly.slice(0, 1), out];
  const message = /argument 1 of k \(int32\*\) was imported as read-only/;
  refuses(() => kernel.launch(...args), 'INVALID_ARGUMENT', message);
  await rejects(kernel.launchAsync(...args), 'INVALID_ARGUMENT', message);
  readOnly.dispose();
});
