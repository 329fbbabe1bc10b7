import { cpuBackend } from '@tensorferry/backend-cpu';
import { defineConformanceTests } from '@tensorferry/conformance';
import { backendReports, registerBackend } from '@tensorferry/core';
import { beforeEach, test } from 'vitest';
import { OPTIONS } from './options.js';

/** A process picks its instruction set once, so each has a test file of its own. */
export async function testInstructionSet(name) {
  process.env.TENSORFERRY_CPU_ISA = name;
  registerBackend(cpuBackend);
  const [{ devices, problem }] = await backendReports();
  const absent = !problem && !devices[0].includes(name);
  beforeEach(({ skip }) => skip(absent, `this processor has no ${name}`));
  defineConformanceTests(test, 'cpu', OPTIONS);
}
