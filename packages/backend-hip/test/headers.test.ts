// Against the real headers. Those of ROCm 5 serve for all but the functions that came later.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { constantChecks, headerChecker, prototypeChecks } from '../../gpu/test/headers.js';
import { FATAL_ERRORS, HIP, PROPERTIES } from '../src/constants.js';
import { CODE_GENERATOR_SYMBOLS, COMPILER_SYMBOLS, DRIVER_SYMBOLS } from '../src/symbols.js';
import { needHeader } from './rocm.js';

const RUNTIME = 'hip/hip_runtime_api.h';
const { getErrorName, getErrorText, getProperties, ...SINCE_ROCM_5 } = DRIVER_SYMBOLS;

const check = headerChecker(
  new URL('../native', import.meta.url),
  '__HIP_PLATFORM_AMD__',
  '__HIP_DISABLE_CPP_FUNCTIONS__',
);

function complaints(name, lines, skip) {
  const header = needHeader(name, skip);
  return check(header, lines, header.slice(0, -name.length));
}

function needRocm6(skip) {
  const versions = readFileSync(join(dirname(needHeader(RUNTIME, skip)), 'hip_version.h'), 'utf8');
  const [major, minor] = versions.match(/(?<=#define HIP_VERSION_M\w+ )\d+/g);
  skip(major < 6, `the headers are those of ROCm ${major}.${minor}, and these need 6.0`);
}

describe('the real headers agree with', () => {
  test("the runtime's prototypes", ({ skip }) => {
    expect(complaints(RUNTIME, prototypeChecks('Driver', SINCE_ROCM_5), skip)).toBe('');
    const wrong = prototypeChecks('Driver', { getErrorName: 'hipGetErrorName' });
    expect(complaints(RUNTIME, wrong, skip)).toContain('hipGetErrorName does not match');
  });

  test("the runtime's later prototypes, and its struct of properties", ({ skip }) => {
    needRocm6(skip);
    const struct = 'hipDeviceProp_tR0600';
    const checks = [
      ...prototypeChecks('Driver', { getErrorName, getErrorText }),
      `hipError_t (*properties)(${struct}*, int) = ${getProperties};`,
      ...constantChecks({
        [`sizeof(${struct})`]: PROPERTIES.size,
        [`offsetof(${struct}, gcnArchName)`]: PROPERTIES.architectureOffset,
      }),
    ];
    expect(complaints(RUNTIME, checks, skip)).toBe('');
  });

  test("the runtime's constants", ({ skip }) => {
    const checks = constantChecks({ ...HIP, ...FATAL_ERRORS, hipErrorNotReady: 'gpu::kNotReady' });
    expect(complaints(RUNTIME, checks, skip)).toBe('');
  });

  test("hipRTC's prototypes", ({ skip }) => {
    const checks = prototypeChecks('Compiler', COMPILER_SYMBOLS);
    expect(complaints('hip/hiprtc.h', checks, skip)).toBe('');
  });

  test("comgr's prototypes", ({ skip }) => {
    const checks = prototypeChecks('CodeGenerator', CODE_GENERATOR_SYMBOLS);
    expect(complaints('amd_comgr/amd_comgr.h', checks, skip)).toBe('');
  });
});
