import { compileKernel, registerBackend } from 'tensorferry';
import { test } from 'vitest';
import { refuses } from '../../core/test/support.js';
import { freshMachine } from './fresh-machine.js';
import { nvrtcInToolkit } from './toolkit.js';
import { userKernelSuite } from './user-kernels-suite.js';

userKernelSuite((skip) => {
  const library = nvrtcInToolkit();
  skip(!library, 'libnvrtc is neither under CUDA_HOME nor beside nvcc');
  return freshMachine({ variables: { TENSORFERRY_NVRTC_LIBRARY: library } });
});

test('says which compiler is missing, and how to get it', () => {
  const { backend } = freshMachine({
    variables: { TENSORFERRY_NVRTC_LIBRARY: '/absent/libnvrtc.so' },
  });
  registerBackend({ ...backend, type: 'bare' });
  refuses(
    () => compileKernel('__global__ void k() {}', { device: 'bare' }),
    'UNSUPPORTED',
    /cannot load NVRTC; tried \/absent\/libnvrtc.so .*Install NVRTC/,
  );
});
