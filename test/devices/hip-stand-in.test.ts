// The HIP backend, through the forwarder, on the stand-in for CUDA.
import { afterAll, expect } from 'vitest';
import { standInControls } from '../../packages/backend-cuda/test/stand-in/index.mjs';
import { forwarderOnStandIn } from '../../packages/backend-hip/test/forwarder/index.mjs';
import { defineForwardedTests } from './hip.js';

Object.assign(process.env, await forwarderOnStandIn());

afterAll(() => expect(standInControls(process.env.FORWARDER_DRIVER).violations()).toEqual([]));

defineForwardedTests();
