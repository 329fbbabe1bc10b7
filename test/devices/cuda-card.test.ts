// Needs a real NVIDIA GPU, and no compiler. Under compute-sanitizer, set CONFORMANCE_EFFORT=quick.
import 'tensorferry';
import { defineConformanceTests } from '@tensorferry/conformance';
import { createGpuBackend } from '@tensorferry/gpu';
import { describe, test } from 'vitest';
import { cuda } from '../../packages/backend-cuda/src/vendor.js';
import { OPTIONS } from './options.js';

describe.each([
  { name: 'one device', type: 'card', devices: '0' },
  { name: 'two logical devices', type: 'card_twice', devices: '0,0' },
])('$name', ({ type, devices }) => {
  const backend = createGpuBackend(cuda, { ...process.env, TENSORFERRY_CUDA_DEVICES: devices });
  defineConformanceTests(test, { ...backend, type }, OPTIONS);
});
