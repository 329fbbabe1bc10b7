// Where HIP differs from CUDA. The conformance suite covers what they share.
import { createGpuBackend } from '@tensorferry/gpu';
import { expect, test, vi } from 'vitest';
import { pattern, rig, thrownBy, transposingCast } from '../../backend-cuda/test/rig.js';
import { hip } from '../src/vendor.js';
import { controls, hipMachine, kernelNote } from './machine.js';

test('describes its devices, without the features in the name of the architecture', () => {
  const { backend, folder } = hipMachine({ FORWARDER_VERSION: '70125424' });
  expect(backend.describe()).toEqual({
    devices: ['Stand-in GPU 0, 4.0 GiB, gfx942', 'Stand-in GPU 1, 4.0 GiB, gfx942'],
    notes: [
      'The HIP runtime supports ROCm 7.1',
      `Kernels for gfx942: compiled on first use by hipRTC and cached in ${folder}/tensorferry/kernels`,
    ],
  });
});

test('refuses ROCm 5', () => {
  const { backend } = hipMachine({ FORWARDER_VERSION: '50731921' });
  expect(thrownBy(backend.guard.deviceCount)).toMatchObject({
    code: 'DEVICE_UNAVAILABLE',
    message: 'the HIP runtime supports ROCm 5.7, and ROCm 6.0 or later is needed',
    cure: expect.stringContaining('Update ROCm'),
  });
});

test('looks under ROCM_PATH first, and takes the hipRTC of its runtime', () => {
  const environment = { ROCM_PATH: '/rocm' };
  expect(hip.driver.libraries(environment).slice(0, 3)).toEqual([
    '/rocm/lib/libamdhip64.so.7',
    '/rocm/lib/libamdhip64.so.6',
    'libamdhip64.so.7',
  ]);
  expect(hip.compiler.libraries(60443482, {})).toEqual([
    'libhiprtc.so.6',
    '/opt/rocm/lib/libhiprtc.so.6',
  ]);
});

test('compiles again after ROCm is updated, though hipRTC tells no version', async () => {
  hipMachine();
  const compilesWith = async (version) => {
    vi.stubEnv('FORWARDER_VERSION', version);
    const before = controls.calls().nvrtcCompileProgram ?? 0;
    await createGpuBackend(hip).prepare(0);
    return controls.calls().nvrtcCompileProgram > before;
  };
  expect(await compilesWith('60342134')).toBe(true);
  expect(await compilesWith('60342134')).toBe(false);
  expect(await compilesWith('60443482')).toBe(true);
});

test('does not call a hipRTC that has no comgr', () => {
  hipMachine();
  const codeGenerator = { ...hip.compiler.codeGenerator, libraries: () => ['libabsent.so'] };
  const backend = createGpuBackend({ ...hip, compiler: { ...hip.compiler, codeGenerator } });
  expect(backend.copyEngine.planStrided(0, transposingCast(4, 4))).toBeUndefined();
  expect(kernelNote(backend)).toMatch(/^No kernels .*cannot load comgr; tried libabsent\.so/);
});

test('logical devices share their GPU', () => {
  const { backend } = hipMachine({ TENSORFERRY_HIP_DEVICES: '1,1' });
  const [first, second] = [rig(backend, 0), rig(backend, 1)];
  const dst = second.allocate(100);
  expect(backend.copyEngine.enablePeerAccess(0, 1)).toBe(false);
  backend.copyEngine.copyPeer(dst, first.upload(pattern(100)), 100, first.stream);
  backend.guard.streams.wait(second.stream, first.mark());
  expect(second.download(dst, 100)).toEqual(pattern(100));
});

test.each([
  [704, true],
  [101, false],
  [217, false],
])('status %i from enabling peer access means %s', (status, enabled) => {
  const { backend } = hipMachine();
  controls.inject('cuCtxEnablePeerAccess', status);
  expect(backend.copyEngine.enablePeerAccess(0, 1)).toBe(enabled);
  expect(controls.disarm()).toBe(0);
});

test.each([
  [2, { code: 'OUT_OF_MEMORY', fatal: false }],
  [700, { code: 'DEVICE_FAULT', fatal: true, cure: expect.stringContaining('Restart') }],
])('status %i names the call and the device', (status, expected) => {
  const { backend } = hipMachine();
  controls.inject('cuMemAlloc_v2', status);
  expect(thrownBy(() => backend.allocator.allocate(1, 512))).toMatchObject({
    ...expected,
    message: expect.stringMatching(/^hipMalloc failed on hip:1 with /),
  });
});
