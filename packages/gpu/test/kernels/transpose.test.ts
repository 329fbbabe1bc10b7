// The planner picks this kernel only for large copies, so these tests ask for it directly.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { THREADS } from '../../src/kernels/launcher.js';
import { operationOf, perWord } from '../../src/kernels/layout.js';
import { findMatrix } from '../../src/kernels/matrix.js';
import { setStruct } from '../../src/kernels/struct.js';
import { fitTranspose, imageBytes, launchTranspose } from '../../src/kernels/transpose.js';
import { check } from './check.js';
import { copies } from './layouts.js';

const transposes = fc
  .tuple(copies, fc.boolean())
  .map(([{ plan, dstPhase, srcPhase }, long]) => {
    const operation = operationOf(plan, false);
    const axes = plan.shape
      .map((size, i) => ({ size, dst: plan.dstStrides[i], src: plan.srcStrides[i] }))
      .reverse();
    const matrix = findMatrix({ axes, operation, dstPhase: (dstPhase * plan.dstWidth) % 32 });
    const runBytes = long && plan.srcWidth > 1 ? 256 : 128;
    const transpose = matrix && fitTranspose(matrix, operation, runBytes);
    return { plan, dstPhase, srcPhase, operation, transpose };
  })
  .filter(({ transpose }) => transpose !== undefined);

test('random transposes match the reference', () => {
  const property = fc.property(transposes, ({ plan, operation, transpose, ...phases }) => {
    const { kernel, blocks, struct, srcShift } = launchTranspose(transpose, operation);
    const planner = (device) => (dst, src) => {
      setStruct(struct, dst, src + srcShift);
      device.kernel(kernel)(0, blocks, THREADS);
    };
    check(plan, { ...phases, planner });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('the image holds a tile, and the word after it', () => {
  const property = fc.property(transposes, ({ operation, transpose }) => {
    const { tileRows, pitch, gap } = transpose;
    const rowsPerSlot = perWord(operation.srcWidth);
    const nbytes = Math.ceil(tileRows / rowsPerSlot) * (rowsPerSlot * pitch + gap);
    expect(nbytes + 4).toBeLessThanOrEqual(imageBytes(operation));
  });
  fc.assert(property, { seed: 2, numRuns: 1000 });
});
