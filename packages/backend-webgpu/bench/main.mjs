// Times the built backend: node packages/backend-webgpu/bench/main.mjs
import { randomFillSync } from 'node:crypto';
import { deviceAsync, empty, fromBuffer, registerBackend } from '../../../dist/index.js';
import webgpu from '../dist/index.js';

const SIDE = 8192;
const RUNS = 5;

registerBackend(webgpu);
const device = await deviceAsync('webgpu');
const shape = [SIDE, SIDE];
const host = fromBuffer(randomFillSync(new Float32Array(SIDE * SIDE)), { shape });
const [x, y, half] = ['float32', 'float32', 'float16'].map((dtype) =>
  empty(shape, { dtype, device }),
);

console.log(webgpu.describe().devices[0]);
for (const [name, dst, src] of [
  ['Upload', x, host],
  ['Download', host, x],
  ['Flat copy', y, x],
  ['Transpose', y, x.transpose(0, 1)],
  ['Cast to float16', half, x],
]) {
  await dst.copyFromAsync(src);
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    await dst.copyFromAsync(src);
    times.push(performance.now() - start);
  }
  const median = times.sort((a, b) => a - b)[RUNS >> 1];
  console.log(`${name}: ${median.toFixed(0)} ms, ${(src.nbytes / median / 1e6).toFixed(2)} GB/s`);
}
