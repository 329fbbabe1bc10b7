// Users' kernels on a real NVIDIA GPU: through the CUDA backend, and through HIP's by the forwarder.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  compileKernel,
  createStream,
  empty,
  registerBackend,
  tensor,
  withDevice,
  withStream,
  zeros,
} from 'tensorferry';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { buildForwarder, forwarderEnvironment } from '../../backend-hip/test/forwarder/index.mjs';
import { range, refuses } from '../../core/test/support.js';
import { cardAbsence, openCard } from './card.js';
import { findInToolkit, nvrtcInToolkit, nvrtcInWheels } from './toolkit.js';

const nvrtc = cardAbsence ? undefined : nvrtcInToolkit() || nvrtcInWheels();
if (nvrtc) {
  await buildForwarder();
  const cache = mkdtempSync(join(tmpdir(), 'tensorferry-kernels-'));
  afterAll(() => rmSync(cache, { recursive: true }));
  Object.assign(process.env, forwarderEnvironment({ driver: 'libcuda.so.1', nvrtc, cache }));
  const variables = { TENSORFERRY_NVRTC_LIBRARY: nvrtc, TENSORFERRY_CUDA_DEVICES: '0,0' };
  registerBackend({ ...openCard(variables), type: 'card' });
}

beforeEach(({ skip }) => skip(!nvrtc, cardAbsence || 'libnvrtc was not found'));

const ONCE = { grid: 1, block: 1 };
const overAll = ({ numel }) => ({ grid: Math.ceil(numel / 256), block: 256 });
const CONVERT = `template <class To, class From> __global__ void convert(To* y, const From* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i];
}`;

describe.each(['card', 'hip'])('%s', (device) => {
  test('passes every kind of number', () => {
    const source = `__global__ void k(double* out, int8_t a, uint16_t b, int c, int64_t d, size_t e,
        float f, double g, float16 h, bfloat16 i, float8_e4m3fn j, bool k, const int* none) {
      const double all[] = {double(a), double(b), double(c), double(d), double(e), f, g, h, i, j, double(k), double(!none)};
      for (int n = 0; n < 12; n++) out[n] = all[n];
    }`;
    const out = empty([12], { device, dtype: 'float64' });
    const numbers = [-3, 65535, -7, -(2 ** 40), 2n ** 63n, 1.5, 0.1, -2.25, 3, 448, true];
    compileKernel(source, { device }).launch(ONCE, out, ...numbers, null);
    expect(out.toArray()).toEqual([...numbers.map(Number), 1]);
  });

  test.for(['float16', 'bfloat16', 'float8_e4m3fn', 'float8_e5m2'])(
    '%s converts as a cast does',
    (dtype) => {
      const host = tensor(Float64Array.from(range(4001), (n) => (n - 2000) ** 3 / 9973 + 2 ** -30));
      const x = host.to(device);
      const [narrow, wide] = [dtype, 'float32'].map((dtype) => empty(x.shape, { device, dtype }));
      const convert = (types) => compileKernel(CONVERT, { device, name: `convert<${types}>` });
      convert(`${dtype}, double`).launch(overAll(x), narrow, x, x.numel);
      convert(`float, ${dtype}`).launch(overAll(x), wide, narrow, x.numel);
      expect(wide.toArray()).toEqual(host.to(dtype).toArray());
    },
  );

  test('runs a grid of three dimensions, with all the shared memory that there is', () => {
    const source = `__global__ void count(unsigned* total, int last) {
      extern __shared__ unsigned cells[];
      if (threadIdx.x + threadIdx.y + threadIdx.z == 0) cells[last] = 1;
      __syncthreads();
      atomicAdd(total, cells[last]);
    }`;
    const count = compileKernel(source, { device });
    const total = tensor([0], { dtype: 'uint32' }).to(device);
    const sharedBytes = device === 'hip' ? 48 * 1024 : 64 * 1024;
    count.launch({ grid: [2, 3, 4], block: [5, 6, 7], sharedBytes }, total, sharedBytes / 4 - 1);
    for (const sizes of [
      { block: 2048 },
      { block: [1, 1, 128] },
      { grid: [1, 65536] },
      { sharedBytes: 2 ** 20 },
    ]) {
      refuses(
        () => count.launch({ ...ONCE, ...sizes }, total, 0),
        'INVALID_ARGUMENT',
        /cannot run with/,
      );
    }
    expect(total.item()).toBe(5040);
  });

  test('keeps call order across streams and devices, whichever is current', () => {
    const source = `__global__ void slowStep(int* y, const int* x) {
      const long long start = clock64();
      while (clock64() - start < 2000000) {}
      *y = *x + 1;
    }`;
    const step = compileKernel(source, { device });
    const cell = (index) => empty([1], { dtype: 'int32', device: `${device}:${index}` });
    const [a, b, c, d] = [cell(0), cell(0), cell(1), cell(1)];
    a.copyFrom(zeros([1], { dtype: 'int32' }));
    for (let round = 0; round < 5; round++) {
      withStream(createStream(a.device), () => step.launch(ONCE, b, a));
      c.copyFrom(b);
      withStream(createStream(c.device), () => withDevice(a.device, () => step.launch(ONCE, d, c)));
      a.copyFrom(d);
    }
    expect(a.item()).toBe(10);
  });
});

test("takes the toolkit's own half-precision types", async ({ skip }) => {
  const header = findInToolkit('include/cuda_fp16.h');
  skip(!header, 'cuda_fp16.h is neither under CUDA_HOME nor beside nvcc');
  const source = `#include <cuda_fp16.h>
    #include <cuda_bf16.h>
    #include <cuda_fp8.h>
    __global__ void scale(half2* x, half by) { *x = __hmul2(*x, __half2half2(by)); }`;
  const x = tensor([1, 2], { dtype: 'float16', device: 'card' });
  await compileKernel(source, { device: 'card', options: [`-I${dirname(header)}`] }).launchAsync(
    ONCE,
    x,
    1.5,
  );
  expect(x.toArray()).toEqual([1.5, 3]);
});
