import fc from 'fast-check';
import { empty, fromBuffer, tensor, zeros } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { overlapsItself } from '../src/layout/self-overlap.js';
import { range, refuses } from './support.js';

const counting = (...shape) =>
  tensor(range(shape.reduce((a, b) => a * b, 1)), { shape, dtype: 'int32' });

describe('views', () => {
  const t = counting(2, 3);

  test.each([
    [
      'permute',
      () => t.permute(1, 0),
      [
        [0, 3],
        [1, 4],
        [2, 5],
      ],
    ],
    ['transpose', () => t.transpose(-1, 0).select(0, -1), [2, 5]],
    [
      'slice with a step',
      () => t.slice(1, 0, undefined, 2),
      [
        [0, 2],
        [3, 5],
      ],
    ],
    [
      'slice past the ends',
      () => t.slice(1, -2, 99),
      [
        [1, 2],
        [4, 5],
      ],
    ],
    ['an empty slice', () => t.flip(1).slice(1, 3), [[], []]],
    ['narrow', () => t.narrow(1, -1, 1), [[2], [5]]],
    [
      'flip',
      () => t.flip(0, 1),
      [
        [5, 4, 3],
        [2, 1, 0],
      ],
    ],
    [
      'expand',
      () => t.select(1, 0).unsqueeze(1).expand([-1, 2]),
      [
        [0, 0],
        [3, 3],
      ],
    ],
    ['squeeze', () => t.narrow(0, 1, 1).squeeze(), [3, 4, 5]],
    [
      'view',
      () => t.view([-1, 2]),
      [
        [0, 1],
        [2, 3],
        [4, 5],
      ],
    ],
    [
      'asStrided',
      () => t.asStrided([2, 2], [1, 1], 3),
      [
        [3, 4],
        [4, 5],
      ],
    ],
    ['bitcast to a narrower dtype', () => t.select(0, 1).bitcast('int16'), [3, 0, 4, 0, 5, 0]],
    [
      'bitcast to a wider dtype',
      () => t.view([6]).slice(0, 2, 4).bitcast('int64'),
      [2n + (3n << 32n)],
    ],
  ])('%s', (_, view, values) => {
    expect(view().toArray()).toEqual(values);
    expect(view().storage).toBe(t.storage);
  });

  test.each([
    [() => t.permute(0, 0), 'INVALID_ARGUMENT', /permute: \[0, 0\] names a dimension twice/],
    [() => t.permute(0), 'INVALID_ARGUMENT', /each dimension of \[2, 3\]/],
    [() => t.transpose(0, 2), 'INVALID_ARGUMENT', /no dimension 2; use -2 to 1/],
    [() => t.slice(0, 0, 2, -1), 'INVALID_ARGUMENT', /use flip/],
    [() => t.slice(0, 0.5), 'INVALID_ARGUMENT', /start must be an integer/],
    [() => t.narrow(1, 2, 2), 'OUT_OF_BOUNDS', /narrow: start 2 with length 2 is outside/],
    [() => t.select(0, -3), 'OUT_OF_BOUNDS', /select: index -3/],
    [() => t.expand([2, 6]), 'SHAPE_MISMATCH', /cannot broadcast \[2, 3\] to \[2, 6\]/],
    [() => t.view([4, -1]), 'SHAPE_MISMATCH', /exactly 6 elements/],
    [() => t.view([-1, -1]), 'INVALID_ARGUMENT', /shape\[1\]/],
    [() => t.permute(1, 0).view([6]), 'INVALID_ARGUMENT', /use reshape/],
    [() => t.asStrided([7], [1]), 'OUT_OF_BOUNDS', /bytes 0 to 28, but its storage has 24/],
    [() => t.asStrided([2], [-1]), 'OUT_OF_BOUNDS', /bytes -4 to 4/],
    [() => t.asStrided([3], [2 ** 52]), 'OUT_OF_BOUNDS', /asStrided/],
    [() => t.bitcast('int64'), 'INVALID_ARGUMENT', /regroup/],
    [() => empty(range(32).fill(1)).unsqueeze(0), 'INVALID_ARGUMENT', /the limit is 32/],
    [() => t.unsqueeze(0).expand([2 ** 52, 2, 3]), 'INVALID_ARGUMENT', /2\^53 - 1 bytes/],
  ])('refusal %#', (call, code, message) => refuses(call, code, message));

  test('the shape cannot be changed through the caller’s array or the getter', () => {
    const shape = [2, 2];
    const made = zeros(shape);
    shape[0] = 1e9;
    expect(() => {
      made.shape[0] = 1e9;
    }).toThrow(TypeError);
    expect(made.shape).toEqual([2, 2]);
  });

  test('reshape keeps the row-major order, and copies only when no strides would do', () => {
    const sizes = fc.array(fc.constantFrom(1, 2, 3, 4), { minLength: 1, maxLength: 4 });
    const property = fc.property(sizes, fc.gen(), (shape, draw) => {
      const all = range(shape.length);
      const source = counting(...shape)
        .permute(...draw(fc.shuffledSubarray, all, { minLength: all.length }))
        .flip(...draw(fc.subarray, all))
        .slice(0, 0, undefined, draw(fc.integer, { min: 1, max: 2 }));
      const target = [];
      for (let left = source.numel; left > 1; left /= target.at(-1)) {
        target.push(draw(fc.constantFrom, ...range(left + 1).filter((n) => left % n === 0)));
      }
      const values = [...source.toTypedArray()];
      const result = source.reshape(target);
      expect([...result.toTypedArray()]).toEqual(values);
      // Each value is its own position in the storage.
      const steps = empty(target).strides;
      const positionOf = (index) =>
        target.reduce(
          (sum, size, dim) =>
            size === 1
              ? sum
              : sum + (Math.floor(index / steps[dim]) % size) * (values[steps[dim]] - values[0]),
          values[0],
        );
      const viewable = values.every((value, index) => value === positionOf(index));
      expect(result.storage === source.storage).toBe(viewable);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test('self-overlap is judged exactly', () => {
    const dim = fc.tuple(fc.integer({ min: 2, max: 5 }), fc.nat(24));
    const property = fc.property(fc.array(dim, { minLength: 1, maxLength: 3 }), (dims) => {
      const offsets = dims.reduce(
        (earlier, [size, stride]) =>
          earlier.flatMap((at) => range(size).map((i) => at + i * stride)),
        [0],
      );
      const [shape, strides] = [0, 1].map((side) => dims.map((pair) => pair[side]));
      expect(overlapsItself(shape, strides)).toBe(new Set(offsets).size < offsets.length);
    });
    fc.assert(property, { seed: 2, numRuns: 2000 });
  });
});

describe('memory formats', () => {
  test('channels go innermost', () => {
    expect(empty([2, 3, 4, 5], { memoryFormat: 'channels_last' }).strides).toEqual([60, 1, 15, 3]);
    const volume = empty([2, 3, 4, 5, 6], { memoryFormat: 'channels_last_3d' });
    expect(volume.strides).toEqual([360, 1, 90, 18, 3]);
    expect([volume.isContiguous(), volume.isContiguous('channels_last_3d')]).toEqual([false, true]);
    refuses(() => empty([2], { memoryFormat: 'channels_last' }), 'INVALID_ARGUMENT', /needs 4/);
    refuses(() => empty([2], { memoryFormat: 'preserve' }), 'INVALID_ARGUMENT', /'preserve'/);
  });

  test('to() keeps a dense layout, packs any other, and always honours a format', () => {
    const turned = counting(2, 3).permute(1, 0);
    expect(turned.to('float32').strides).toEqual([1, 3]);
    expect(turned.slice(0, 1).to('float32').strides).toEqual([2, 1]);
    expect(turned.to({ memoryFormat: 'contiguous' }).strides).toEqual([2, 1]);
    const images = counting(2, 3, 2, 2);
    const last = images.contiguous('channels_last');
    expect(last.strides).toEqual([12, 1, 6, 3]);
    expect(last.toArray()).toEqual(images.toArray());
    expect(last.contiguous('channels_last').storage).toBe(last.storage);
  });
});

describe('fromBuffer', () => {
  test('borrows exactly the view’s bytes, at any alignment', () => {
    const bytes = Buffer.alloc(11);
    fromBuffer(bytes.subarray(1, 9), { dtype: 'float32' }).copyFrom(tensor([1, 2]));
    expect([bytes[0], bytes.readFloatLE(1), bytes.readFloatLE(5), bytes[9]]).toEqual([0, 1, 2, 0]);
    refuses(
      () => fromBuffer(bytes.subarray(1, 9), { dtype: 'float32' }).data(),
      'INVALID_ARGUMENT',
    );
  });

  test('takes strides, an offset and shared memory', () => {
    const shared = new Int16Array(new SharedArrayBuffer(12));
    shared.set(range(6));
    const view = fromBuffer(shared, { shape: [2], strides: [-2], offset: 5 });
    expect([view.dtype, view.toArray()]).toEqual(['int16', [5, 3]]);
    expect(fromBuffer(shared, { offset: 4 }).toArray()).toEqual([4, 5]);
  });

  test('copies between two borrowers of one buffer act as if the source were copied first', () => {
    const values = Uint8Array.from(range(6));
    fromBuffer(values.subarray(1)).copyFrom(fromBuffer(values.subarray(0, 5)).flip(0));
    expect([...values]).toEqual([0, 4, 3, 2, 1, 0]);
  });

  test('refuses what it cannot borrow', () => {
    refuses(() => fromBuffer(new Uint8Array(6), { shape: [2, 2] }), 'SHAPE_MISMATCH');
    refuses(() => fromBuffer(new Uint8Array(6), { dtype: 'float32' }), 'SHAPE_MISMATCH');
    refuses(() => fromBuffer(new Uint8Array(6), { offset: 7 }), 'OUT_OF_BOUNDS');
    refuses(() => fromBuffer(new ArrayBuffer(4, { maxByteLength: 8 })), 'INVALID_ARGUMENT');
    refuses(() => fromBuffer([1]), 'INVALID_ARGUMENT');
    const buffer = new ArrayBuffer(8);
    const borrower = fromBuffer(buffer);
    structuredClone(buffer, { transfer: [buffer] });
    refuses(() => borrower.toArray(), 'DISPOSED', /detached/);
    refuses(() => fromBuffer(buffer), 'DISPOSED', /detached/);
  });
});
