// Copies on the device, against the same copies on the CPU.
import { fromBuffer, scope } from 'tensorferry';
import { expect } from 'vitest';
import { adapterTest, firstDifference, MiB, noise, ownDevice } from './support.js';

let shared;
const start = () => (shared ??= ownDevice());

/** Runs `copy` on each device, with blocking calls, which only a copy that stays there allows. */
async function expectSameAsCpu(sizes, copy) {
  const { device } = await start();
  await scope(async () => {
    const onCpu = sizes.map((nbytes, index) => fromBuffer(noise(nbytes, index + 1)));
    const onGpu = onCpu.map((bytes) => bytes.to(device));
    copy(...onCpu);
    copy(...onGpu);
    expect(firstDifference(await onGpu[0].toBytesAsync(), onCpu[0].data())).toBe(-1);
  });
}

for (const dtype of ['uint8', 'uint16']) {
  adapterTest(`${dtype} rows share words with each other and with their neighbours`, async () => {
    for (const offset of [0, 1, 2, 3]) {
      for (const [length, pitch, step] of [
        [1, 1, 1],
        [2, 3, 1],
        [3, 4, 1],
        [5, 5, 1],
        [9, 11, 1],
        [2, 5, 2],
        [3, 2, 3],
      ]) {
        const shape = [pitch === 2 ? 3 : 2000, length];
        await expectSameAsCpu([65_536, 65_536], (dst, src) =>
          dst
            .bitcast(dtype)
            .asStrided(shape, [pitch, step], offset)
            .copyFrom(src.bitcast(dtype).asStrided(shape, [-1, 2001], 2002)),
        );
      }
    }
  });
}

adapterTest('transposes of every width have whole strips and a remainder', async () => {
  for (const dtype of ['uint8', 'uint16', 'float32', 'int64', 'complex128']) {
    for (const length of [128, 131]) {
      await expectSameAsCpu([MiB, MiB], (dst, src) => {
        const shape = [67, 3, length];
        const from = src.bitcast(dtype).asStrided(shape, [-1, 70, 211], 66);
        dst.bitcast(dtype).asStrided(shape, [401, 133, 1], 1).copyFrom(from);
      });
    }
  }
});

adapterTest('every width is flipped and broadcast within one buffer', async () => {
  for (const dtype of ['uint8', 'uint16', 'float32', 'int64', 'complex128']) {
    await expectSameAsCpu([4096], (bytes) => {
      const all = bytes.bitcast(dtype);
      const src = all.asStrided([3, 5, 7], [-7, 0, -1], 20);
      all.narrow(0, 21, 105).view([3, 5, 7]).copyFrom(src);
    });
  }
});

adapterTest('a copy within one buffer may be larger than its scratch memory', async () => {
  await expectSameAsCpu([40 * MiB], (bytes) => {
    const [first, second] = [0, 1].map((half) =>
      bytes.bitcast('int32').view([2, -1]).select(0, half),
    );
    second.copyFrom(first);
    first.view([2048, -1]).copyFrom(second.view([-1, 2048]).transpose(0, 1));
  });
});

adapterTest('a tensor may be larger than a binding', async () => {
  const { gpuDevice } = await start();
  const [rows, columns] = [4099, 4201];
  const nbytes = rows * columns * 8;
  expect(nbytes).toBeGreaterThan(gpuDevice.limits.maxStorageBufferBindingSize);
  await expectSameAsCpu([nbytes, nbytes], (dst, src) => {
    const turned = src.bitcast('int64').view([columns, rows]).transpose(0, 1).flip(1);
    dst.bitcast('int64').view([rows, columns]).copyFrom(turned);
    const sparse = (bytes, offset) => bytes.asStrided([columns, 3], [rows * 8, 1], offset);
    sparse(dst, 1).copyFrom(sparse(src, 2).flip(0));
  });
});

adapterTest('a copy may have many dimensions', async () => {
  const shape = Array.from({ length: 32 }, (_, dim) => (dim < 18 ? 2 : 1));
  const reversed = shape.map((_, dim) => 31 - dim);
  await expectSameAsCpu([2 ** 18, 2 ** 18], (dst, src) =>
    dst.view(shape.toReversed()).copyFrom(src.view(shape).permute(...reversed)),
  );
});

const everyHalf = new Uint8Array(Uint16Array.from({ length: 65_536 }, (_, bits) => bits).buffer);

for (const [from, to] of [
  ['float16', 'float32'],
  ['float16', 'float8_e4m3fn'],
  ['bfloat16', 'float16'],
  ['bfloat16', 'float8_e5m2'],
  ['bfloat16', 'int64'],
  ['float32', 'float16'],
  ['float32', 'bfloat16'],
  ['float32', 'int32'],
  ['float64', 'float32'],
  ['uint64', 'float64'],
]) {
  adapterTest(`${from} to ${to} rounds as the CPU does`, async () => {
    const { device } = await start();
    await scope(async () => {
      const source = fromBuffer(from.endsWith('16') ? everyHalf : noise(4 * MiB), { dtype: from });
      const actual = await source.to(device).to(to).toAsync('cpu');
      // As numbers, because a NaN's payload is free.
      const values = (result) => (to === 'int64' ? result : result.to('float64')).data();
      const [got, wanted] = [values(actual), values(source.to(to))];
      expect(got.findIndex((value, at) => !Object.is(value, wanted[at]))).toBe(-1);
    });
  });
}

adapterTest('a cast that it does not know is declined', async () => {
  const { backend } = await start();
  const run = { shape: [4], dstStrides: [1], srcStrides: [1], count: 4, dstWidth: 4, srcWidth: 1 };
  const plan = { ...run, dstDType: 'float32', srcDType: 'float8_e8m0fnu' };
  expect(backend.copyEngine.planStrided(0, plan)).toBeUndefined();
});
