import { empty, synchronizeAsync, tensor } from 'tensorferry';
import { expect } from 'vitest';
import { withBuffer, withBufferAsync } from '../src/index.js';
import { adapterTest, ownDevice } from './support.js';

const SQUARE = `
  @group(0) @binding(0) var<storage, read> input: array<f32>;
  @group(0) @binding(1) var<storage, read_write> output: array<f32>;
  override first: u32;

  @compute @workgroup_size(3)
  fn main(@builtin(local_invocation_index) i: u32) {
    output[i] = input[first + i] * input[first + i];
  }`;

function square(device, input, output, code = SQUARE) {
  const module = device.createShaderModule({ code });
  const compute = { module, constants: { first: input.offset / 4 } };
  const pipeline = device.createComputePipeline({ layout: 'auto', compute });
  const entries = [input, output].map(({ buffer }, binding) => ({ binding, resource: { buffer } }));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(1);
  pass.end();
  device.queue.submit([encoder.finish()]);
}

adapterTest("a user's shader runs on lent buffers, in call order", async () => {
  const { device, gpuDevice } = await ownDevice();
  const x = tensor([1, 2, 3, 4, 5, 6], { shape: [2, 3], device });
  const y = empty([3], { device });
  withBuffer(x.select(0, 1), 'read', (input) =>
    withBuffer(y, 'write', (output) => {
      expect([input.offset, output.offset]).toEqual([12, 0]);
      expect(input.device).toBe(gpuDevice);
      square(gpuDevice, input, output);
    }),
  );
  x.fill(0);
  expect(await y.toArrayAsync()).toEqual([16, 25, 36]);
});

adapterTest('an async loan waits for a read that is under way', async () => {
  const { device } = await ownDevice();
  const x = tensor([1, 2], { device });
  const before = x.toArrayAsync();
  const lent = withBufferAsync(x, 'write', ({ device: { queue }, buffer, offset }) => {
    queue.writeBuffer(buffer, offset, Float32Array.of(8, 9));
    return 'done';
  });
  const results = await Promise.all([before, lent, x.toArrayAsync()]);
  expect(results).toEqual([[1, 2], 'done', [8, 9]]);
});

adapterTest("a user's broken shader spoils what it was to write, and nothing else", async () => {
  const { device, gpuDevice } = await ownDevice();
  const [x, y] = [tensor([1, 2, 3], { device }), tensor([0, 0, 0], { device })];
  withBuffer(y, 'write', (output) =>
    withBuffer(x, 'read', (input) => square(gpuDevice, input, output, 'not WGSL')),
  );
  await expect(y.toArrayAsync()).rejects.toMatchObject({
    code: 'DEVICE_FAULT',
    message: expect.stringContaining('parsing WGSL'),
  });
  expect(await x.toArrayAsync()).toEqual([1, 2, 3]);
});

adapterTest("a user's errors outside a loan stay the user's, also after a throw", async () => {
  const { device, gpuDevice } = await ownDevice();
  const x = tensor([1], { device });
  gpuDevice.pushErrorScope('validation');
  expect(() => withBuffer(x, 'write', () => JSON.parse('{'))).toThrow(SyntaxError);
  gpuDevice.createBuffer({ size: 4, usage: 0 });
  x.fill(2);
  expect(await gpuDevice.popErrorScope()).not.toBeNull();
  await synchronizeAsync(device);
  expect(await x.itemAsync()).toBe(2);
});

adapterTest('a tensor with no buffer is refused', async () => {
  const { device } = await ownDevice();
  const refusal = expect.objectContaining({ code: 'INVALID_ARGUMENT' });
  for (const other of [tensor([1]), empty([0], { device }), undefined]) {
    expect(() => withBuffer(other, 'read', () => {})).toThrow(refusal);
    await expect(withBufferAsync(other, 'read', () => {})).rejects.toEqual(refusal);
  }
});
