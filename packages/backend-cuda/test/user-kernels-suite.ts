// Users' kernels through a real compiler and the real addon, on the stand-in's driver.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileKernel, compileKernelAsync, empty, registerBackend } from 'tensorferry';
import { expect, test } from 'vitest';
import { refuses, rejects } from '../../core/test/support.js';

let machines = 0;

/** `open(skip)` gives a backend and its cache's folder, or skips the test. */
export function userKernelSuite(open) {
  function machine(skip) {
    const { backend, folder } = open(skip);
    const device = `compiling${machines++}`;
    // Preparing a device would compile every built-in kernel too.
    registerBackend({ ...backend, type: device, prepare: undefined });
    return {
      device,
      folder,
      compile: (source, options) => compileKernel(source, { device, ...options }),
      cached: () => readdirSync(join(folder, 'tensorferry/kernels')).length,
    };
  }

  test('knows parameters through typedefs, macros, templates and qualifiers', ({ skip }) => {
    const source = `
      typedef const float16* __restrict__ Halves;
      #define OUT(T) T* const
      enum class Mode : unsigned char { fast };
      struct Pair { float score; int index; };
      namespace mine {
      template <class T, int N> __global__ void mixed(
          Halves, OUT(T), const T (*)[N], volatile int*, const volatile bfloat16*, void*, const void*,
          const float4*, int1*, Pair*, float8_e4m3fn*, complex64*, const __half*, size_t, int64_t, unsigned,
          char, bool, Mode, const T, float8_e5m2) {}
      }`;
    const kernel = machine(skip).compile(source, {
      name: 'mine::mixed<double, WIDTH>',
      options: ['-DWIDTH=3'],
    });
    expect(String(kernel)).toBe(
      'mine::mixed<double, WIDTH>(const float16*, float64*, const float64*, int32*, const bfloat16*, ' +
        'void*, const void*, const float32*, int32*, void*, float8_e4m3fn*, complex64*, const float16*, ' +
        'uint64, int64, uint32, int8, bool, uint8, float64, float8_e5m2)',
    );
  });

  test('finds the only kernel, and asks for a name otherwise', ({ skip }) => {
    const { compile } = machine(skip);
    const source = `// __global__ void old(int)
      __device__ int helper(int);
      extern "C" __global__ void __launch_bounds__(sizeof(int) * 64) only() {}`;
    expect(String(compile(source))).toBe('only()');
    const two = '__global__ void a() {} __global__ void b() {}';
    refuses(() => compile(two), 'INVALID_ARGUMENT', /the kernels a, b .* \{ name \}/);
    refuses(() => compile('int x;'), 'INVALID_ARGUMENT', /no __global__ function/);
    refuses(() => compile(two, { name: 'absent' }), 'INVALID_ARGUMENT', /absent/);
    const template = 'template <class T> __global__ void k(T) {}';
    refuses(() => compile(template), 'INVALID_ARGUMENT', /If k is a template .* \{ name \}/);
  });

  test.for([
    'float**',
    'const float* const*',
    'float* __restrict__*',
    'float* (*)[2]',
    'float2',
    'Pair',
  ])('refuses a parameter of %s', (type, { skip }) => {
    const source = `struct Pair { float* data; int n; }; __global__ void k(int, ${type}) {}`;
    const { compile } = machine(skip);
    refuses(() => compile(source), 'UNSUPPORTED', /parameter 2 of k is neither a number nor/);
  });

  test("shows the user's line, as text", async ({ skip }) => {
    const source = '__global__ void k(float* x) {\n  x[0] = 1;\n  x[1] = missing; // \x1b[2J\n}';
    const compiling = compileKernelAsync(source, { device: machine(skip).device });
    await rejects(
      compiling,
      'INVALID_ARGUMENT',
      /kernel\.cu[(:]3\b.*missing.*x\[1\] = missing; \/\/ [?<]/s,
    );
  });

  test('refuses options that give no code to run', ({ skip }) => {
    const { compile } = machine(skip);
    for (const option of [
      '--no-such-option',
      '--gpu-architecture=gfx9999',
      '--offload-arch=gfx9999',
      '-fgpu-rdc',
    ]) {
      refuses(() => compile('__global__ void k() {}', { options: [option] }), 'INVALID_ARGUMENT');
    }
  });

  test("leaves the prelude's names free for the user's macros and headers", ({ skip }) => {
    const { compile, folder } = machine(skip);
    writeFileSync(join(folder, 'types.cuh'), 'using Mine = short;');
    const source =
      '#include "types.cuh"\n__global__ void k(Mine, Type, const float16 (*)[Length]) {}';
    const kernel = compile(source, { options: [`-I${folder}`, '-DType=float', '-DLength=2'] });
    expect(String(kernel)).toBe('k(int16, float32, const float16*)');
  });

  test('caches on disk by source and options, but not what includes a file', ({ skip }) => {
    const { compile, cached, folder } = machine(skip);
    const source = '__global__ void k(TYPE) {}';
    const signatures = ['int', 'float', 'int'].map(
      (type) => `${compile(source, { options: [`-DTYPE=${type}`] })}`,
    );
    expect([signatures, cached()]).toEqual([['k(int32)', 'k(float32)', 'k(int32)'], 2]);
    for (const [directive, type, dtype] of [
      ['#include', 'short', 'int16'],
      ['#include', 'double', 'float64'],
      ['#inc\\\nlude', 'long', 'int64'],
      ['#/*\n*/ include', 'bool', 'bool'],
      ['%:include', 'unsigned', 'uint32'],
    ]) {
      writeFileSync(join(folder, 'mine.h'), `using TYPE = ${type};`);
      const kernel = compile(`${directive} "mine.h"\n${source}`, { options: [`-I${folder}`] });
      expect([String(kernel), cached()]).toEqual([`k(${dtype})`, 2]);
    }
  });

  test('keeps the event loop turning while it compiles', async ({ skip }) => {
    const { device } = machine(skip);
    let turns = 0;
    const timer = setInterval(() => turns++, 1);
    await compileKernelAsync('__global__ void k(float* x) { *x = sinf(*x); }', { device });
    clearInterval(timer);
    expect(turns).toBeGreaterThan(3);
  });

  test('hands the driver each size and argument, on the device of the tensors', ({ skip }) => {
    const { compile, device } = machine(skip);
    const kernel =
      compile(`__global__ void k(void*, const short*, const short*, const int*, signed char, int,
      unsigned, long long, size_t, float, double, float16, bool) {}`);
    const echo = empty([256], { dtype: 'uint8', device: `${device}:1` });
    const x = empty([8], { dtype: 'int16', device: echo.device });
    const sizes = { grid: [2, 3, 4], block: [5, 6], sharedBytes: 7 };
    const numbers = [
      -3,
      -(2 ** 31),
      2 ** 32 - 1,
      -(2 ** 40) - 1,
      2n ** 64n - 1n,
      0.1,
      0.1,
      -2,
      true,
    ];
    kernel.launch(sizes, echo, x, x.slice(0, 3), null, ...numbers);
    const view = new DataView(echo.toBytes().buffer);
    const types =
      'Uint32 '.repeat(7) +
      'BigUint64 '.repeat(4) +
      'Int8 Int32 Uint32 BigInt64 BigUint64 Float32 Float64 Uint16 Uint8';
    const seen = types.split(' ').map((type, index) => view[`get${type}`](8 * index, true));
    expect(seen.slice(0, 7)).toEqual([2, 3, 4, 5, 6, 1, 7]);
    expect([seen[9] - seen[8], seen[10]]).toEqual([6n, 0n]);
    expect(seen.slice(11)).toEqual([
      -3,
      -(2 ** 31),
      2 ** 32 - 1,
      -(2n ** 40n) - 1n,
      2n ** 64n - 1n,
      Math.fround(0.1),
      0.1,
      0xc000,
      1,
    ]);
  });

  test('refuses what the device cannot run, and the device works afterwards', ({ skip }) => {
    const { compile, device } = machine(skip);
    const kernel = compile('__global__ void k(float4*) {}');
    const x = empty([64], { device });
    const refusesWith = (sizes, tensor, message) =>
      refuses(
        () => kernel.launch({ grid: 1, block: 1, ...sizes }, tensor),
        'INVALID_ARGUMENT',
        message,
      );
    refusesWith({ block: [64, 32] }, x, /block \[64, 32, 1\].* 1024 threads/);
    refusesWith({ sharedBytes: 2 ** 20 }, x, /sharedBytes 1048576/);
    refusesWith({ grid: [1, 65536] }, x, /grid \[1, 65536, 1\].*beyond the device's limits/);
    refusesWith({}, x.slice(0, 1), /argument 1 of k must start on a multiple of 16 bytes/);
    kernel.launch({ grid: 9, block: 1 }, x);
    expect(x.bitcast('int32').toArray()[0]).toBe(9);
  });
}
