import { hipBackend } from '@tensorferry/backend-hip';
import { defineConformanceTests } from '@tensorferry/conformance';
import { expect, test } from 'vitest';
import 'tensorferry';
import { OPTIONS } from './options.js';

/** The suite, for a process whose environment puts the HIP backend on the forwarder. */
export function defineForwardedTests() {
  defineConformanceTests(test, 'hip', OPTIONS);

  test('two devices had kernels, so no check passed by a skip or by the slow path', () => {
    const { devices, notes } = hipBackend.describe();
    expect(notes.slice(1)).toEqual([expect.stringMatching(/^Kernels for gfx942: compiled/)]);
    expect(devices).toHaveLength(2);
  });
}
