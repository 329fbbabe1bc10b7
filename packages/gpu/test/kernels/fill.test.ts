import { expect, test } from 'vitest';
import { fill } from '../../src/kernels/index.js';
import { allocate, emulatedDevice } from './emulated.js';

test.each([1, 2, 4, 8, 16])('a pattern of %i bytes fills its range and no more', (width) => {
  const pattern = Uint8Array.from({ length: width }, (_, i) => 0xf1 - i);
  for (const count of [1, 2, 3, 15, 16, 17, 1024, 16_384, 40_001]) {
    for (const phase of [0, 1, 3, 15]) {
      const { buffer, offset, span, address } = allocate([count], [1], width, phase);
      const expected = Buffer.alloc(buffer.byteLength).fill(pattern, offset, offset + span);
      fill(emulatedDevice(), address, pattern, span, 0);
      expect(expected.equals(new Uint8Array(buffer)), `${count} at ${phase}`).toBe(true);
    }
  }
});

test('a range too long for one grid takes several', () => {
  const device = emulatedDevice({ run: false });
  fill(device, 1, Uint8Array.of(7), 2 ** 39, 0);
  expect(Math.max(...device.launches.map(({ blocks }) => blocks))).toBeLessThan(2 ** 24);
  expect(device.launches).toHaveLength(3);
});
