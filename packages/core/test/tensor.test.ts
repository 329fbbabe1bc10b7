import { inspect } from 'node:util';
import {
  device,
  devices,
  empty,
  full,
  memoryStats,
  registerBackend,
  tensor,
  zeros,
} from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { addSim, range, refuses, rejects } from './support.js';

describe('values', () => {
  test.each([
    [[1.5, -2], undefined, 'float32', [1.5, -2]],
    [7, undefined, 'float32', 7],
    [[[], []], undefined, 'float32', [[], []]],
    [[true, false], undefined, 'bool', [true, false]],
    [[2n ** 63n - 1n, -1], undefined, 'int64', [2n ** 63n - 1n, -1n]],
    [[2n ** 64n - 1n], undefined, 'uint64', [2n ** 64n - 1n]],
    [
      [{ re: 1, im: 2 }, 3],
      undefined,
      'complex64',
      [
        { re: 1, im: 2 },
        { re: 3, im: 0 },
      ],
    ],
    [[Float32Array.of(1), Float32Array.of(2)], undefined, 'float32', [[1], [2]]],
    [[Int32Array.of(2 ** 24 + 1)], undefined, 'int32', [[2 ** 24 + 1]]],
    [Int16Array.of(-3), undefined, 'int16', [-3]],
    [Buffer.from([9]), undefined, 'uint8', [9]],
    [[0.1], 'float64', 'float64', [0.1]],
    [[1 + 2 ** -11 + 2 ** -40], 'float16', 'float16', [1 + 2 ** -10]],
    [[300, -1, NaN], 'uint8', 'uint8', [255, 0, 0]],
    [[1000], 'float8_e4m3fn', 'float8_e4m3fn', [448]],
  ])('tensor(%o, %s)', async (values, dtype, expectedDType, expected) => {
    const made = tensor(values, { dtype });
    expect([made.dtype, made.toArray()]).toEqual([expectedDType, expected]);
    expect(await made.toArrayAsync()).toEqual(expected);
  });

  test('reads are copies, and narrow floats come as bits', async () => {
    const made = full([1], 1, { dtype: 'bfloat16' });
    made.toTypedArray().fill(0);
    expect(made.toTypedArray()).toEqual(Uint16Array.of(0x3f80));
    expect(await made.toBytesAsync()).toEqual(Uint8Array.of(0x80, 0x3f));
    expect([made.item(), await made.itemAsync()]).toEqual([1, 1]);
  });

  test('many values go in and come out', async () => {
    const rows = range(3).map((row) => range(40_000).map((column) => row + column));

    const reading = tensor(rows).toArrayAsync();

    expect(JSON.stringify(await reading)).toBe(JSON.stringify(rows));
  });

  test('dtypes that are never cast still move and bitcast', () => {
    const packed = tensor(Uint8Array.of(1, 2)).bitcast('float4_e2m1fn_x2');
    expect([...packed.flip(0).clone().toBytes()]).toEqual([2, 1]);
    expect([...zeros([2], { dtype: 'float8_e8m0fnu' }).toBytes()]).toEqual([0, 0]);
    refuses(() => packed.to('float32'), 'UNSUPPORTED', /bitcast/);
    refuses(() => packed.toArray(), 'UNSUPPORTED', /toBytes/);
  });

  test('console.log shows dtype, shape, device and a few values, and never throws', () => {
    const made = tensor(range(12), { shape: [3, 4] });
    expect(inspect(made)).toBe('Tensor<float32> [3, 4] on cpu [0, 1, 2, 3, 4, 5, ...]');
    expect(inspect(tensor(0.1))).toBe('Tensor<float32> [] on cpu [0.1]');
    expect(inspect(made.to('meta'))).toBe('Tensor<float32> [3, 4] on meta (no values to show)');
    made.dispose();
    expect(inspect(made)).toBe('Tensor<float32> [3, 4] on cpu (disposed)');
  });
});

describe('meta', () => {
  test('has shapes and no memory, takes copies and gives none', async () => {
    const huge = zeros([2 ** 20, 2 ** 20], { device: 'meta' });
    expect(huge.to('float16').nbytes).toBe(2 ** 41);
    expect(huge.copyFrom(tensor(1)).resize([2 ** 41]).storage.nbytes).toBe(2 ** 43);
    expect(memoryStats('meta').allocated).toBe(0);
    refuses(() => huge.to('cpu'), 'NO_DATA', /to: cannot copy out of a meta tensor/);
    refuses(() => huge.toBytes(), 'NO_DATA');
    refuses(() => empty([0]).copyFrom(empty([0], { device: 'meta' })), 'NO_DATA');
    await rejects(huge.toAsync('cpu'), 'NO_DATA');
  });
});

describe('bad input', () => {
  const { at, type } = addSim();
  const kept = tensor([
    [1, 2, 3],
    [4, 5, 6],
  ]);
  const gone = empty([3]);
  gone.dispose();

  test.each([
    [
      () => empty([1], { device: 'gpu' }),
      'INVALID_ARGUMENT',
      /empty: unknown device 'gpu'; use one of cpu/,
    ],
    [() => empty([1], { device: at(2) }), 'DEVICE_UNAVAILABLE', /:2 is not available.*use .*:0 or/],
    [() => device(`${type}:-1`), 'INVALID_ARGUMENT', /unknown device/],
    [
      () => empty([1], { dtype: 'half' }),
      'INVALID_ARGUMENT',
      /unknown dtype 'half'; use one of bool/,
    ],
    [() => empty([1], { dtype: 'toString' }), 'INVALID_ARGUMENT', /unknown dtype/],
    [() => empty([1], { dytpe: 'int8' }), 'INVALID_ARGUMENT', /unknown option 'dytpe'; use dtype/],
    [() => empty(3), 'INVALID_ARGUMENT', /shape must be an array/],
    [() => empty([-1]), 'INVALID_ARGUMENT', /shape\[0\]/],
    [() => empty([2 ** 40]), 'OUT_OF_MEMORY', /empty: cpu is out of memory: 4.0 TiB requested/],
    [() => empty([1], { device: at(0), pinned: true }), 'INVALID_ARGUMENT', /only cpu memory/],
    [() => kept.to('cpu', 'float16'), 'INVALID_ARGUMENT', /pass one { device, dtype }/],
    [() => kept.to(Promise.resolve('meta')), 'INVALID_ARGUMENT', /expected options/],
    [() => kept.to(kept), 'INVALID_ARGUMENT', /expected options/],
    [() => kept.to('flaot16'), 'INVALID_ARGUMENT', /neither a device nor a dtype/],
    [() => kept.to('complex64').to('float32'), 'UNSUPPORTED', /complex64 to float32/],
    [
      () => kept.copyFrom(empty([3, 2])),
      'SHAPE_MISMATCH',
      /copyFrom: cannot broadcast \[3, 2\] to \[2, 3\]/,
    ],
    [() => kept.copyFrom(empty([6])), 'SHAPE_MISMATCH', /\[6\]/],
    [() => kept.copyFrom(gone), 'DISPOSED', /copyFrom: the tensor was disposed; use retain/],
    [() => kept.copyFrom([1, 2, 3]), 'INVALID_ARGUMENT', /expected a Tensor/],
    [() => kept.asStrided([2, 2], [1, 1]).fill(0), 'INVALID_ARGUMENT', /more than once/],
    [() => kept.fill('1'), 'INVALID_ARGUMENT', /'1' is not a number/],
    [() => kept.item(), 'SHAPE_MISMATCH', /6 elements/],
    [() => kept.permute(1, 0).data(), 'INVALID_ARGUMENT', /use contiguous/],
    [() => kept.to(at(0)).data(), 'INVALID_ARGUMENT', /use to\('cpu'\)/],
    [
      () =>
        tensor(1)
          .expand([2 ** 30])
          .toArray(),
      'UNSUPPORTED',
      /use toTypedArray/,
    ],
    [() => tensor([[1], [2, 3]]), 'SHAPE_MISMATCH', /equally long/],
    [() => tensor([1, 2, 3], { shape: [2, 2] }), 'SHAPE_MISMATCH', /exactly 3/],
    [() => tensor([1n << 64n]), 'INVALID_ARGUMENT', /neither int64 nor uint64/],
    [() => tensor(Array(1e6).fill(Array(1e6).fill(0))), 'OUT_OF_MEMORY', /no room/],
    [() => tensor([null]), 'INVALID_ARGUMENT', /null is not a number/],
  ])('%# is refused, and nothing is lost', (call, code, message) => {
    refuses(call, code, message);
    expect(kept.toArray()).toEqual([
      [1, 2, 3],
      [4, 5, 6],
    ]);
  });

  test('async calls reject rather than throw', async () => {
    await rejects(kept.copyFromAsync(gone), 'DISPOSED');
    await rejects(kept.toAsync({ device: 'gpu' }), 'INVALID_ARGUMENT');
    await rejects(kept.fillAsync(0, { signal: 1 }), 'INVALID_ARGUMENT');
    await rejects(gone.toBytesAsync(), 'DISPOSED');
  });
});

describe('the registry', () => {
  const { sim, at } = addSim();

  test('there is one object for each device', () => {
    expect(device(at(1))).toBe(empty([0], { device: at(1) }).device);
    expect(devices().map(String)).toEqual(expect.arrayContaining(['cpu', at(0), at(1)]));
  });

  test.each([
    [undefined, /plugin must be an object/],
    [{ ...sim, type: 'Bad Name' }, /plugin.type must match/],
    [{ ...sim, type: 'other', apiVersion: 2 }, /apiVersion is 2, but this version of core takes 1/],
    [{ ...sim, type: 'other', allocator: {} }, /allocator.allocate must be a function; .*free/],
    [sim, /is taken/],
    [{ ...sim, type: 'float32' }, /is taken/],
  ])('malformed plugin %# is refused', (plugin, message) =>
    refuses(() => registerBackend(plugin), 'BAD_PLUGIN', message),
  );

  test('a backend that fails to start has no devices, and says why', () => {
    const deviceCount = () => {
      throw Object.assign(new Error('no driver'), { cure: 'install one' });
    };
    registerBackend({ ...sim, type: 'broken', guard: { deviceCount } });
    refuses(() => device('broken'), 'DEVICE_UNAVAILABLE', /no driver; install one/);
    expect(devices().map(String)).toContain(at(0));
  });
});
