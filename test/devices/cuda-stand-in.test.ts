import { defineConformanceTests } from '@tensorferry/conformance';
import { devices } from 'tensorferry';
import { afterAll, expect, test } from 'vitest';
import {
  standInControls,
  standInEnvironment,
} from '../../packages/backend-cuda/test/stand-in/index.mjs';
import { OPTIONS } from './options.js';

Object.assign(process.env, await standInEnvironment(), { TENSORFERRY_CUDA_DEVICES: '' });

afterAll(() => expect(standInControls().violations()).toEqual([]));

test('the stand-in has two devices, so that no check is skipped for want of one', () => {
  expect(devices().map(String)).toEqual(['cpu', 'cuda:0', 'cuda:1']);
});

defineConformanceTests(test, 'cuda', OPTIONS);
