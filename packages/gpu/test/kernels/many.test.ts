import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyMany, copyOne } from '../../src/kernels/index.js';
import { allocate, emulatedDevice, noise } from './emulated.js';

const rowCopy = fc
  .record({
    unit: fc.constantFrom(1, 2, 4, 8, 16),
    rows: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 9 })),
    length: fc.oneof(fc.integer({ min: 1, max: 40 }), fc.constantFrom(1023, 1024, 1025)),
    dstGap: fc.nat(3),
    srcPitch: fc.nat(50),
    dstOffset: fc.nat(3),
    srcOffset: fc.nat(100),
  })
  .map(({ unit, rows, length, dstGap, srcPitch, dstOffset, srcOffset }) => ({
    rows,
    rowBytes: length * unit,
    dstPitch: (length + dstGap) * unit,
    srcPitch: srcPitch * unit,
    dstOffset: dstOffset * unit,
    srcOffset: srcOffset * unit,
  }));

const place = ({ address }, offset) => ({ device: 0, segment: address, offset });

test('each copy writes its rows and nothing else', () => {
  const src = allocate([2 ** 15], [1], 1);
  const source = noise(src.buffer, 2).subarray(src.offset);
  const property = fc.property(fc.array(rowCopy, { maxLength: 200, size: 'max' }), (drafts) => {
    let end = 0;
    const placed = drafts.map((draft) => {
      const dstOffset = Math.ceil(end / 16) * 16 + draft.dstOffset;
      end = dstOffset + draft.rows * draft.dstPitch;
      return { ...draft, dstOffset };
    });
    const dst = allocate([end + 1], [1], 1);
    const actual = noise(dst.buffer, 1);
    const expected = actual.slice();
    const copies = placed.map(({ dstOffset, srcOffset, ...copy }) => {
      for (let row = 0; row < copy.rows; row++) {
        const bytes = source.subarray(srcOffset + row * copy.srcPitch).subarray(0, copy.rowBytes);
        expected.set(bytes, dst.offset + dstOffset + row * copy.dstPitch);
      }
      return { ...copy, dst: place(dst, dstOffset), src: place(src, srcOffset) };
    });
    const device = emulatedDevice();
    copyMany(device, copies, 0);
    expect(Buffer.compare(actual, expected)).toBe(0);
    expect(device.launches).toHaveLength(Math.ceil(copies.length / 95));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test.each([0, 1, 2, 4, 8])('one copy runs alone, %i bytes from an aligned address', (phase) => {
  const [dst, src] = [allocate([20_000], [1], 1, phase), allocate([20_000], [1], 1)];
  const expected = new Uint8Array(dst.buffer.byteLength);
  expected.set(noise(src.buffer, 2).subarray(src.offset, src.offset + src.span), dst.offset);
  const copy = { rows: 1, rowBytes: src.span, dstPitch: 0, srcPitch: 0 };
  copyOne(emulatedDevice(), { ...copy, dst: place(dst, 0), src: place(src, 0) }, 0);
  expect(Buffer.compare(new Uint8Array(dst.buffer), expected)).toBe(0);
});

test('rows may lie more than 4 GiB from the first', () => {
  const pitch = 2 ** 31 - 1;
  const [dst, src] = [allocate([4], [pitch], 1), allocate([4], [pitch], 1)];
  const byte = ({ buffer, offset }, row) => new Uint8Array(buffer, offset + row * pitch, 1);
  for (const row of [0, 1, 2, 3]) byte(src, row).fill(row + 1);
  const copy = { rows: 4, rowBytes: 1, dstPitch: pitch, srcPitch: pitch };
  copyMany(emulatedDevice(), [{ ...copy, dst: place(dst, 0), src: place(src, 0) }], 0);
  expect([0, 1, 2, 3].map((row) => byte(dst, row)[0])).toEqual([1, 2, 3, 4]);
});
