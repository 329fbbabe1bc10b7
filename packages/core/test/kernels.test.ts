// Launches on the simulator, which reports any race. Its one "kernel" is a copy of `n` floats.
import { simBackend } from '@tensorferry/backend-sim';
import {
  compileKernel,
  compileKernelAsync,
  createStream,
  currentDevice,
  empty,
  Kernel,
  memoryStats,
  registerBackend,
  synchronize,
  tensor,
  withDevice,
  withStream,
  zeros,
} from 'tensorferry';
import { describe, expect, onTestFinished, test } from 'vitest';
import { addSim, range, refuses, rejects, seeded } from './support.js';

const ONCE = { grid: 1, block: 1 };
const COPY = [
  { kind: 'write', dtype: 'float32' },
  { kind: 'read', dtype: 'float32' },
  { kind: 'value', dtype: 'int32' },
];

let plugins = 0;

function addPlugin({ parametersOn = () => COPY, ...options } = {}) {
  const type = `kernels${plugins++}`;
  const sim = simBackend({ type, ...options });
  const [compiles, launches] = [[], []];
  const compile = (how, device) => {
    compiles.push(`${how} ${device}`);
    const launch = (_sizes, args, stream) => {
      launches.push({ device, args: [...args] });
      const [dst, src, n] = args;
      if (dst?.segment && src) sim.copyEngine.copy(dst, src, 4 * n, stream);
    };
    return { name: 'copy', parameters: parametersOn(device), launch };
  };
  const kernels = {
    compile: (device) => compile('blocking', device),
    compileAsync: async (device) => compile('async', device),
  };
  registerBackend({ ...sim, kernels });
  onTestFinished(() => expect(sim.hazards()).toEqual([]));
  const kernel = compileKernel('source', { device: type });
  return { sim, kernel, compiles, launches, device: `${type}:0`, other: `${type}:1`, type };
}

describe('order', () => {
  test.for(range(20))(
    'holds among launches, copies and resizes on any stream: seed %i',
    async (seed) => {
      const { kernel, device } = addPlugin({ seed });
      const random = seeded(seed);
      const streams = range(3).map(() => createStream(device));
      const model = range(3).map((index) => range(8).map((n) => 10 * index + n));
      const tensors = model.map((values) => tensor(values, { device }));
      const pending = [];
      for (let step = 0; step < 40; step++) {
        const to = random(3);
        const from = (to + 1 + random(2)) % 3;
        const [start, n] = [random(4), 1 + random(4)];
        const [dst, src] = [tensors[to].narrow(0, start, n), tensors[from].narrow(0, 0, n)];
        const move = random.pick([
          () => kernel.launch(ONCE, dst, src, n),
          () => kernel.launchAsync(ONCE, dst, src, n),
          () => dst.copyFrom(src),
          () => dst.copyFromAsync(src),
        ]);
        withStream(random.pick(streams), () => {
          if (random(6) === 0) pending.push(tensors[to].resizeAsync([tensors[to].numel + 500]));
          if (random(3) === 0) {
            pending.push(src.copyFromAsync(tensor(step)));
            model[from].fill(step, 0, n);
          }
          pending.push(move());
        });
        model[to].splice(start, n, ...model[from].slice(0, n));
      }
      expect(tensors.map((each) => each.slice(0, 0, 8).toArray())).toEqual(model);
      await Promise.all(pending);
    },
  );

  test('two readers on two streams do not wait for each other', () => {
    const { sim, kernel, device } = addPlugin();
    const [src, ...outputs] = range(3).map(() => zeros([4], { device }));
    synchronize(device);
    for (const dst of outputs)
      withStream(createStream(device), () => kernel.launch(ONCE, dst, src, 4));
    expect(sim.stats().callsByName.wait ?? 0).toBe(0);
  });

  test('one tensor may be both read and written', async () => {
    const { kernel, device } = addPlugin();
    const x = tensor([1, 2, 3, 4], { device });
    const pending = kernel.launchAsync(ONCE, x.slice(0, 2), x, 2);
    withStream(createStream(device), () => kernel.launch(ONCE, x, x.slice(0, 3), 1));
    await pending;
    expect(x.toArray()).toEqual([2, 2, 1, 2]);
  });

  test('a tensor that is disposed meanwhile lives until the launch has run', async () => {
    const { kernel, device } = addPlugin();
    const [dst, src] = [empty([2], { device }), empty([2], { device })];
    const pending = [src.copyFromAsync(tensor([1, 2])), kernel.launchAsync(ONCE, dst, src, 2)];
    src.dispose();
    withStream(createStream(device), () => zeros([2], { device }).dispose());
    await Promise.all(pending);
    expect(dst.toArray()).toEqual([1, 2]);
    dst.dispose();
    expect(memoryStats(device).allocated).toBe(0);
    refuses(() => kernel.launch(ONCE, dst, null, 0), 'DISPOSED');
  });

  test('launchAsync resolves once the kernel has run, and an abort stops it', async () => {
    const { sim, kernel, device, launches } = addPlugin();
    const [dst, src] = [empty([1], { device }), zeros([1], { device })];
    await kernel.launchAsync(ONCE, dst, src, 1);
    expect(sim.stats().queued).toBe(0);
    const control = new AbortController();
    const earlier = src.copyFromAsync(tensor([1]));
    const launching = kernel.launchAsync({ ...ONCE, signal: control.signal }, dst, src, 1);
    control.abort();
    await expect(launching).rejects.toMatchObject({ name: 'AbortError' });
    await earlier;
    expect([dst.item(), launches.length]).toEqual([0, 1]);
  });

  test('what a failed write left half done reaches no kernel', async () => {
    const { sim, kernel, device } = addPlugin();
    const [broken, whole] = [empty([2 ** 23], { device }), zeros([1], { device })];
    sim.inject({ call: 'write', after: 1 });
    refuses(() => broken.copyFrom(zeros([2 ** 23])), 'DEVICE_FAULT');
    refuses(() => kernel.launch(ONCE, whole, broken, 1), 'DEVICE_FAULT');
    await rejects(kernel.launchAsync(ONCE, broken, whole, 1), 'DEVICE_FAULT');
    kernel.launch(ONCE, whole, broken.fill(3), 1);
    expect(whole.item()).toBe(3);
  });
});

describe('devices', () => {
  test.for(
    [
      undefined,
      [{ kind: 'const', dtype: 'float32' }],
      [{ kind: 'read', dtype: 'float' }],
      [{ kind: 'value' }],
      [{ kind: 'value', dtype: 'complex64' }],
    ].map((parameters) => ({ parameters })),
  )('a plugin cannot give the parameters $parameters', ({ parameters }) => {
    refuses(() => addPlugin({ parametersOn: () => parameters }), 'BAD_PLUGIN', /parameters/);
  });

  test("a kernel runs on its tensors' device, and is compiled there once", async () => {
    const { kernel, device, other, type, compiles, launches } = addPlugin();
    const [dst, src] = [empty([1], { device: other }), tensor([5], { device: other })];
    await withDevice(device, async () => {
      await Promise.all([
        kernel.launchAsync(ONCE, dst, null, 0),
        kernel.launchAsync(ONCE, null, src, 0),
      ]);
      kernel.launch(ONCE, dst, src, 1);
      expect(String(currentDevice(type))).toBe(device);
    });
    withDevice(other, () => kernel.launch(ONCE, null, null, 0));
    expect(dst.item()).toBe(5);
    expect(compiles).toEqual(['blocking 0', 'async 1']);
    expect(launches.map((launch) => launch.device)).toEqual([1, 1, 1, 0]);
  });

  test('a device on which the parameters differ is refused', () => {
    const { kernel, other } = addPlugin({ parametersOn: (index) => COPY.slice(index) });
    const x = empty([1], { device: other });
    refuses(
      () => kernel.launch(ONCE, x, x, 1),
      'INVALID_ARGUMENT',
      /is copy\(const float32\*, int32\) on/,
    );
  });

  test('compileKernelAsync compiles off the event loop', async () => {
    const { other, compiles } = addPlugin();
    const kernel = await compileKernelAsync('source', { device: other });
    expect([String(kernel.device), compiles.at(-1)]).toEqual([other, 'async 1']);
  });

  test('a device with no compiler says so', async () => {
    refuses(
      () => compileKernel('source', { device: 'cpu' }),
      'UNSUPPORTED',
      /cpu does not compile/,
    );
    await rejects(
      compileKernelAsync('source', { device: addSim().at() }),
      'UNSUPPORTED',
      /not compile/,
    );
  });
});

describe('arguments', () => {
  test('that are wrong are refused, and nothing runs', async () => {
    const { kernel, device, other, launches } = addPlugin();
    const x = empty([2, 2], { device });
    for (const [args, message] of [
      [[x, x], /copy\(float32\*, const float32\*, int32\) takes 3 arguments, not 2/],
      [[x, undefined, 1], /argument 2 of copy \(const float32\*\) must be a Tensor or null/],
      [[x, x, x], /argument 3 .* not a Tensor/],
      [[x, x.bitcast('int32'), 1], /tensor of int32; convert it with to\('float32'\)/],
      [[x, x.transpose(0, 1), 1], /argument 2 .* not contiguous/],
      [[x.flip(0), x, 1], /argument 1 .* not contiguous/],
      [[x, x.narrow(0, 0, 1).expand([2, 2]), 1], /not contiguous/],
      [[empty([1]), x, 1], /argument 1 .* is on cpu/],
      [[x, empty([1], { device: 'meta' }), 1], /is on meta/],
      [[x, empty([0], { device: other }), 1], /:1, and the kernel runs on .*:0/],
    ]) {
      refuses(() => kernel.launch(ONCE, ...args), 'INVALID_ARGUMENT', message);
      await rejects(kernel.launchAsync(ONCE, ...args), 'INVALID_ARGUMENT', message);
    }
    for (const options of [
      x,
      { grid: 1 },
      { ...ONCE, block: 0 },
      { ...ONCE, grid: 1.5 },
      { ...ONCE, grid: 2 ** 32 + 1 },
      { ...ONCE, grid: [] },
      { ...ONCE, grid: [1, 1, 1, 1] },
      { ...ONCE, sharedBytes: -1 },
      { ...ONCE, shared: 4 },
    ]) {
      refuses(() => kernel.launch(options, x, x, 1), 'INVALID_ARGUMENT');
    }
    kernel.launch({ grid: [4, 0], block: 1 }, x, x, 1);
    expect(launches).toEqual([]);
  });

  test.for([
    [
      'bool',
      [
        [true, 1],
        [false, 0],
      ],
      [1, 'true'],
    ],
    [
      'int8',
      [
        [-128, -128],
        [127n, 127],
      ],
      [128, -129, 0.5, true, NaN],
    ],
    ['uint32', [[2 ** 32 - 1, 2 ** 32 - 1]], [-1, 2 ** 32, 2n ** 32n]],
    [
      'int64',
      [
        [-(2 ** 53) + 1, -(2 ** 53) + 1],
        [-(2n ** 63n), -(2n ** 63n)],
      ],
      [2 ** 53, 2n ** 63n],
    ],
    ['uint64', [[2n ** 64n - 1n, 2n ** 64n - 1n]], [-1, -1n, 2n ** 64n]],
    [
      'float32',
      [
        [-Infinity, -Infinity],
        [NaN, NaN],
        [3.4028235e38, 3.4028235e38],
      ],
      [3.5e38, 1n, null],
    ],
    [
      'float64',
      [
        [Infinity, Infinity],
        [1e308, 1e308],
      ],
      ['1'],
    ],
    [
      'float16',
      [
        [0, 0],
        [-0, 0x8000],
        [1, 0x3c00],
        [65519, 0x7bff],
      ],
      [65520],
    ],
    ['bfloat16', [[-2, 0xc000]], [3.4e38]],
    ['float8_e4m3fn', [[448, 0x7e]], [500, Infinity]],
  ])('of %s are range-checked', ([dtype, accepted, refused]) => {
    const { kernel, launches } = addPlugin({ parametersOn: () => [{ kind: 'value', dtype }] });
    for (const [value] of accepted) kernel.launch(ONCE, value);
    for (const value of refused)
      refuses(() => kernel.launch(ONCE, value), 'INVALID_ARGUMENT', /argument 1/);
    expect(launches.map(({ args }) => args[0])).toEqual(accepted.map(([, passed]) => passed));
  });

  test('of compileKernel are checked', () => {
    const { device } = addPlugin();
    for (const [source, options] of [
      [7],
      [''],
      ['a\0b'],
      ['a', { name: 1 }],
      ['a', { name: 'k/*\x1b[2J*/' }],
      ['a', { options: '-O3' }],
      ['a', { nam: 'k' }],
    ]) {
      refuses(() => compileKernel(source, { device, ...options }), 'INVALID_ARGUMENT');
    }
    refuses(() => new Kernel('source'), 'INVALID_ARGUMENT', /use compileKernel/);
  });
});
