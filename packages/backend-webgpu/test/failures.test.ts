import { empty, emptyCache, memoryStats, synchronizeAsync, tensor } from 'tensorferry';
import { expect } from 'vitest';
import { withBuffer } from '../src/index.js';
import { adapterTest, MiB, ownDevice } from './support.js';

const failure = (code, text = '') => ({ code, message: expect.stringContaining(text) });
const throwing = (code, text) => expect.objectContaining(failure(code, text));

/** A device on which buffers of a mebibyte or more share `room`. The refusals are Dawn's own. */
async function smallDevice(room) {
  const memory = { room };
  const started = await ownDevice((gpuDevice) => {
    const create = gpuDevice.createBuffer.bind(gpuDevice);
    gpuDevice.createBuffer = (descriptor) => {
      const { size } = descriptor;
      if (size < MiB) return create(descriptor);
      if (size > memory.room) {
        gpuDevice.createTexture({ size: [8192, 8192, 256], format: 'rgba32float', usage: 2 });
        return create({ size, usage: 0 });
      }
      memory.room -= size;
      const buffer = create(descriptor);
      const destroy = buffer.destroy.bind(buffer);
      buffer.destroy = () => {
        memory.room += size;
        destroy();
      };
      return buffer;
    };
  });
  return { ...started, memory };
}

const bytes = (nbytes) => tensor(new Uint8Array(nbytes).fill(7));

adapterTest('a blocking read names the async call', async () => {
  const { device } = await ownDevice();
  const x = tensor([1], { device });
  expect(() => x.toArray()).toThrow(throwing('UNSUPPORTED', 'toArrayAsync'));
  expect(() => x.item()).toThrow(throwing('UNSUPPORTED', 'itemAsync'));
  expect(() => x.to('cpu')).toThrow(throwing('UNSUPPORTED', 'toAsync'));
  expect(await x.itemAsync()).toBe(1);
});

adapterTest('an async call that finds no room is refused, and holds nothing', async () => {
  const { device } = await smallDevice(3 * MiB);
  await expect(bytes(4 * MiB).toAsync(device)).rejects.toMatchObject(failure('OUT_OF_MEMORY'));
  expect(memoryStats(device)).toMatchObject({ allocated: 0, reserved: 0 });
  expect(await (await tensor([1, 2]).toAsync(device)).toArrayAsync()).toEqual([1, 2]);
});

adapterTest('an async call empties the cache before it gives up', async () => {
  const { device } = await smallDevice(5 * MiB);
  (await bytes(2 * MiB).toAsync(device)).dispose();
  const large = await bytes(4 * MiB).toAsync(device);
  expect(await large.select(0, -1).itemAsync()).toBe(7);
});

adapterTest('a blocking allocation that fails spoils its tensor and its copies only', async () => {
  const { device } = await smallDevice(0);
  const healthy = tensor([1, 2], { device });
  const dead = bytes(MiB).to(device);
  const copy = dead.narrow(0, 0, 8).to('float32').clone();
  await expect(copy.toArrayAsync()).rejects.toMatchObject(failure('OUT_OF_MEMORY'));
  await expect(dead.narrow(0, 0, 4).toBytesAsync()).rejects.toMatchObject(failure('OUT_OF_MEMORY'));
  expect(() => dead.fill(0)).toThrow(throwing('OUT_OF_MEMORY'));
  expect(await healthy.toArrayAsync()).toEqual([1, 2]);
});

adapterTest('waiting for the device reports failed work, once', async () => {
  const { device } = await smallDevice(0);
  bytes(MiB).to(device);
  await expect(synchronizeAsync(device)).rejects.toMatchObject(failure('OUT_OF_MEMORY'));
  await synchronizeAsync(device);
});

adapterTest('a spoiled buffer is not reused', async () => {
  const { device, memory } = await smallDevice(0);
  const dead = empty([MiB], { dtype: 'uint8', device });
  await expect(dead.fillAsync(1)).rejects.toMatchObject(failure('OUT_OF_MEMORY'));
  dead.dispose();
  memory.room = MiB;
  expect(await bytes(MiB).to(device).select(0, 0).itemAsync()).toBe(7);
});

adapterTest('a read that finds no room for staging can be tried again', async () => {
  const { device, memory } = await smallDevice(MiB);
  const x = await bytes(MiB).toAsync(device);
  await expect(x.toBytesAsync()).rejects.toMatchObject(failure('OUT_OF_MEMORY'));
  memory.room = MiB;
  expect((await x.toBytesAsync()).every((byte) => byte === 7)).toBe(true);
});

adapterTest('a copy that WebGPU rejects does not leave old values to be read', async () => {
  const { device } = await ownDevice();
  const [dst, src] = [tensor([1, 2], { device }), tensor([3, 4], { device })];
  withBuffer(src, 'read', ({ buffer }) => buffer.destroy());
  const copying = dst.copyFromAsync(src.flip(0));
  await expect(copying).rejects.toMatchObject(failure('DEVICE_FAULT', 'destroyed'));
  await expect(dst.toArrayAsync()).rejects.toMatchObject(failure('DEVICE_FAULT'));
  await expect(src.toArrayAsync()).rejects.toMatchObject(failure('DEVICE_FAULT'));
});

for (const [name, call] of Object.entries({
  read: (x) => x.toArrayAsync(),
  write: (x) => x.fillAsync(3),
  allocation: (x) => bytes(MiB).toAsync(x.device),
})) {
  for (const when of ['before', 'during']) {
    adapterTest(`a device that is lost ${when} one ${name} is a fault`, async () => {
      const { device, gpuDevice } = await ownDevice();
      const x = tensor([1, 2], { device });
      if (when === 'before') gpuDevice.destroy();
      const result = call(x);
      gpuDevice.destroy();
      await expect(result).rejects.toMatchObject(failure('DEVICE_FAULT', 'was lost'));
      expect(() => x.fill(1)).toThrow(throwing('DEVICE_FAULT'));
      x.dispose();
      emptyCache(device);
      expect(tensor([5]).item()).toBe(5);
    });
  }
}
