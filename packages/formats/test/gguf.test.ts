import { load, open } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { fuzz } from './fuzz.js';
import { DEVICES, expectRefusal } from './support.js';

/** The parts of a GGUF file, in one byte order. */
function writer(big = false) {
  const number = (Type) => (value) => {
    const bytes = Buffer.from(Type.of(value).buffer);
    return big ? bytes.reverse() : bytes;
  };
  const [u32, f32] = [Uint32Array, Float32Array].map(number);
  const u64 = (value) => number(BigUint64Array)(BigInt(value));
  const text = (value) => [u64(Buffer.byteLength(value)), Buffer.from(value)];
  const note = (key, type, value) => [text(key), u32(type), value];
  const array = (type, values) => [u32(type), u64(values.length), values];
  const info = (name, sizes, type, offset) => [
    [text(name), u32(sizes.length), sizes.map(u64)],
    [u32(type), u64(offset)],
  ];
  const join = (parts) => Buffer.concat(parts.flat(Number.POSITIVE_INFINITY));
  const file = (notes, infos, data = [], { version = 3, alignment = 32 } = {}) => {
    const counts = [u64(infos.length), u64(notes.length)];
    const header = join([Buffer.from('GGUF'), u32(version), counts, notes, infos]);
    return join([header, Buffer.alloc(-header.length & (alignment - 1)), data]);
  };
  return { u32, u64, f32, text, note, array, info, file };
}

const BLOCKS = Buffer.from(Array.from({ length: 2 * 34 }, (_, at) => at));

function sample(big: boolean, version: number) {
  const { u32, u64, f32, text, note, array, info, file } = writer(big);
  const notes = [
    note('general.alignment', 4, u32(8)),
    note('__proto__', 8, text('重み')),
    note('tokens', 9, array(8, ['a', ''].map(text))),
    note('nested', 9, array(9, [array(7, [Buffer.of(1), Buffer.of(0)])])),
    note('large', 10, u64(2n ** 63n)),
    note('large', 6, f32(0.5)),
  ];
  const infos = [info('q', [32, 2], 8, 24), info('w', [3, 2], 0, 0)];
  return file(notes, infos, [[1, 2, 3, 4, 5, 6].map(f32), BLOCKS], { version, alignment: 8 });
}

const SAMPLES = [sample(false, 2), sample(true, 3)];

describe.each(DEVICES)('on %s', (device) => {
  test.each([0, 1])('sample %d gives its tensors and metadata', async (index) => {
    using model = await load(SAMPLES[index], { device, dtype: 'float16' });
    expect(model.value.w.toArray()).toEqual([
      [1, 2, 3],
      [4, 5, 6],
    ]);
    expect(Buffer.from(model.value.q.toBytes())).toEqual(BLOCKS);
    expect(Object.entries(model.metadata)).toEqual([
      ['general.alignment', 8],
      ['__proto__', '重み'],
      ['tokens', ['a', '']],
      ['nested', [[true, false]]],
      ['large', 2n ** 63n],
    ]);
  });
});

test('quantized tensors have their type named, and are never cast', async () => {
  const described = { shape: [2, 34], dtype: 'uint8', quantization: 'Q8_0' };
  using file = await open(SAMPLES[0]);
  expect(file.entries.get('q')).toEqual(described);
  using model = await load(SAMPLES[0]);
  expect(model.descriptions.get('q')).toEqual(described);
  await expectRefusal(file.read('q', { dtype: 'float32' }), 'UNSUPPORTED', /not dequantize/);
  await expectRefusal(load(SAMPLES[0], { dtype: () => 'float32' }), 'UNSUPPORTED', /Q8_0/);
});

const { u32, u64, text, note, array, info, file } = writer();

test('a header of several megabytes is read whole', async () => {
  const tokens = Array.from({ length: 100_000 }, (_, id) => `token ${id}`);
  using model = await load(file([note('tokens', 9, array(8, tokens.map(text)))], []));
  expect(model.metadata.tokens).toEqual(tokens);
});

const nested = (depth) => (depth ? array(9, [nested(depth - 1)]) : array(0, []));
const DATA = Buffer.alloc(64);

test.each([
  [file([], [], [], { version: 1 }), 'UNSUPPORTED', /version 1/],
  [file([], [info('a', [1], 99, 0)], DATA), 'UNSUPPORTED', /unknown ggml type 99/],
  [file([], [info('a', [33], 2, 0)], DATA), 'BAD_FILE', /rows of 33 values, but Q4_0/],
  [file([], [info('a', [9], 0, 0), info('b', [1], 0, 32)], DATA), 'BAD_FILE', /overlap/],
  [file([], [info('a', [1], 0, 0), info('a', [1], 0, 32)], DATA), 'BAD_FILE', /"a" twice/],
  [file([], [info('a', [2 ** 40], 0, 0)], DATA), 'BAD_FILE', /cut short/],
  [file([], [info('a', [2 ** 40, 2 ** 40], 0, 0)], DATA), 'BAD_FILE', /overflows/],
  [file([note('a', 9, [u32(0), u64(2 ** 40)])], []), 'BAD_FILE', /over 8388608 values/],
  [file([note('a', 8, u64(2 ** 40))], []), 'BAD_FILE', /cut short/],
  [file([note('a', 9, nested(100))], []), 'BAD_FILE', /nests over 8/],
  [file([note('general.alignment', 4, u32(0))], []), 'BAD_FILE', /general.alignment/],
  [Buffer.concat([Buffer.from('GGUF'), u32(3), u64(2 ** 40)]), 'BAD_FILE', /claims \d+ tensors/],
])('refuses a file for its cause (%#)', async (bytes, code, message) => {
  await expectRefusal(load(bytes), code, message);
});

fuzz('GGUF', SAMPLES);
