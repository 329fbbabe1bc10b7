import { fromBuffer, registerBackend, scope } from 'tensorferry';
import { simBackend } from 'tensorferry/sim';
import { expect } from 'vitest';
import { standInControls, standInEnvironment } from '../../backend-cuda/test/stand-in/index.mjs';
import { adapterTest, firstDifference, noise, ownDevice } from './support.js';

Object.assign(process.env, await standInEnvironment(), { TENSORFERRY_CUDA_DEVICES: '' });
const sim = simBackend();
registerBackend(sim);

for (const other of ['cpu', 'sim:1', 'cuda:1', 'another GPUDevice']) {
  adapterTest(`tensors go to ${other} and come back`, async () => {
    const { device } = await ownDevice();
    const there = other.includes(' ') ? (await ownDevice()).device : other;
    await scope(async () => {
      const source = fromBuffer(noise(301 * 203), { shape: [301, 203] });
      const view = (each) => each.slice(1, 1, -1).transpose(0, 1).flip(0);
      const target = { dtype: 'float16', memoryFormat: 'contiguous' };
      const away = await view(await source.toAsync(device)).toAsync({ ...target, device: there });
      const back = await view(away).toAsync({ device, dtype: 'int16' });
      const expected = view(view(source).to(target)).to('int16').toBytes();
      expect(firstDifference(await back.toBytesAsync(), expected)).toBe(-1);
    });
    expect([...sim.hazards(), ...standInControls().violations()]).toEqual([]);
  });
}

adapterTest('shared memory can be the source and the destination', async () => {
  const { device } = await ownDevice();
  const shared = new Int32Array(new SharedArrayBuffer(8));
  shared.set([1, 2]);
  await fromBuffer(shared).copyFromAsync(fromBuffer(shared).to(device).flip(0));
  expect([...shared]).toEqual([2, 1]);
});
