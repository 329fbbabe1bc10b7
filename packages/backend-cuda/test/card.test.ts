// Needs a real NVIDIA GPU, and no compiler.
import { createGpuBackend } from '@tensorferry/gpu';
import { beforeEach, describe } from 'vitest';
import { cuda } from '../src/vendor.js';
import { contractSuite } from './contract-suite.js';
import { lifecycleSuite } from './lifecycle-suite.js';

// Other tests may have been pointed at the stand-in.
const real = {
  TENSORFERRY_CUDA_LIBRARY: '',
  TENSORFERRY_NVRTC_LIBRARY: '',
  TENSORFERRY_CUDA_DEVICES: '',
};
const open = (variables) => createGpuBackend(cuda, { ...process.env, ...real, ...variables });

let absence = '';
try {
  open().guard.deviceCount();
} catch (error) {
  absence = error.message;
}

beforeEach(({ skip }) => skip(absence !== '', absence));

describe('the contract', () => contractSuite(open));
describe('endings', () => lifecycleSuite(real));
