import { load, type Tensor } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import {
  archive,
  binary,
  bytesOf,
  call,
  dict,
  f32,
  global,
  int,
  join,
  legacy,
  list,
  numpyArray,
  numpyType,
  pickled,
  storage,
  text,
  tuple,
  u32,
  u64,
  vector,
  view,
  zip,
} from './pickles.js';
import { allocated, DEVICES, expectRefusal } from './support.js';

const SIX = f32(0, 1, 2, 3, 4, 5);

async function valuesIn(file: Uint8Array, options = {}) {
  using model = await load(file, options);
  return Object.fromEntries(
    Array.from(model.tensors, ([name, tensor]) => [name, tensor.toArray()]),
  );
}

describe.each([
  ['zip', (tree: Buffer) => archive(tree, [SIX])],
  ['deflated zip', (tree: Buffer) => archive(tree, [SIX], { deflate: true })],
  [
    'big-endian zip',
    (tree: Buffer) => archive(tree, [Buffer.from(SIX).swap32()], { order: 'big' }),
  ],
  ['legacy', (tree: Buffer) => legacy(tree, [join(u64(6), SIX)])],
])('a %s file', (_, fileOf) => {
  test.each(DEVICES)('keeps strides and ties on %s, also through a cast', async (device) => {
    const tree = dict({
      rows: view(storage(6), [2, 3], [3, 1]),
      more: list(view(storage(6), [3, 2], [1, 3]), view(storage(6), [2, 2], [0, 2], 1)),
    });
    using model = await load(fileOf(tree), { device, dtype: 'float16' });
    const [rows, columns, repeated] = model.tensors.values();
    expect([...model.tensors.keys()]).toEqual(['rows', 'more.0', 'more.1']);
    expect(model.value).toEqual({ rows, more: [columns, repeated] });
    expect([String(rows.device), rows.dtype, columns.strides]).toEqual([device, 'float16', [1, 3]]);
    expect(columns.toArray()).toEqual([
      [0, 3],
      [1, 4],
      [2, 5],
    ]);
    rows.select(1, 0).narrow(0, 1, 1).fill(9);
    expect(repeated.toArray()).toEqual([
      [1, 9],
      [1, 9],
    ]);
  });

  test('goes to the CPU, whatever device it records', async () => {
    using model = await load(fileOf(vector(6)));
    expect(model.tensors.get('tensor')).toBe(model.value);
    expect(String((model.value as Tensor).device)).toBe('cpu');
  });

  test('applies the conj and neg flags', async () => {
    const complex = (flags: Record<string, string>) =>
      view(storage(3, { type: 'ComplexFloat' }), [1], [1], 1, dict(flags));
    const tree = list(
      complex({ conj: '\x88' }),
      complex({ neg: '\x88' }),
      complex({ conj: '\x88', neg: '\x88' }),
      complex({}),
    );
    const file = fileOf(tree);
    // A legacy frame counts elements, and these are twice as wide.
    if (file[0] === 0x80) file.writeUInt8(3, file.length - SIX.length - 8);
    expect(Object.values(await valuesIn(file)).flat()).toEqual([
      { re: 2, im: -3 },
      { re: -2, im: -3 },
      { re: -2, im: 3 },
      { re: 2, im: 3 },
    ]);
  });

  test.each([
    ['past its storage', view(storage(6), [7], [1]), /reaches byte 28/],
    ['past its storage by an offset', view(storage(6), [2], [1], 5), /reaches byte 28/],
    ['with a negative stride', view(storage(6), [2], [-1], 3), /stride is not a whole number/],
    ['with too few strides', view(storage(6), [2, 3], [1]), /2 strides/],
    ['of 2^80 elements', view(storage(6), [2 ** 40, 2 ** 40], [0, 0]), /overflows/],
    ['of a huge storage', vector(2 ** 50), /cut short/],
    ['of a missing storage', list(vector(6), vector(1, { key: '9' })), /lacks storage "9"/],
  ])('refuses a view %s', async (_, tree, message) => {
    await expectRefusal(load(fileOf(tree)), 'BAD_FILE', message);
  });

  test('counts what a stride of 0 expands to', async () => {
    const file = fileOf(view(storage(6), [2 ** 40], [0]));
    await expectRefusal(load(file), 'INVALID_ARGUMENT', /maxBytes/);
  });
});

test('negates integers and long runs of floats', async () => {
  const neg = dict({ neg: '\x88' });
  const floats = Float32Array.from({ length: 200_000 }, (_, index) => index + 1);
  const tree = list(
    view(storage(4, { type: 'Short' }), [4], [1], 0, neg),
    view(storage(floats.length, { key: '1' }), [2], [100_000], 99_999, neg),
  );
  const file = archive(tree, [bytesOf(Int16Array.of(0, 256, -5, -32768)), bytesOf(floats)]);
  expect(await valuesIn(file)).toEqual({ 0: [0, -256, 5, -32768], 1: [-100_000, -200_000] });
});

test("gives Python's values their JavaScript forms", async () => {
  const tree = dict({
    none: 'N',
    big: int(2n ** 60n),
    small: join('J', u32(-7)),
    float: join('G', Buffer.from('3ff8000000000000', 'hex')),
    pair: tuple(int(1), text('重み')),
    surrogate: join('X', u32(4), 'a\xed\xb2\x80'),
    python2: 'U\x02hi',
    bytes: binary(Buffer.of(0, 255)),
    set: call('__builtin__', 'set', list(int(4))),
    byNumber: join('}', int(3), '\x88s'),
    ordered: call('collections', 'OrderedDict', list(list(text('a'), int(1)))),
    complex: call('builtins', 'complex', int(1), int(2)),
    size: call('torch', 'Size', tuple(int(2))),
    device: call('torch', 'device', text('cuda'), int(1)),
    dtype: global('torch', 'bfloat16'),
    args: join(global('argparse', 'Namespace'), ')\x81', dict({ lr: int(1) }), 'b'),
  });
  using model = await load(archive(tree));
  expect(model.value).toStrictEqual({
    none: null,
    big: 2n ** 60n,
    small: -7,
    float: 1.5,
    pair: [1, '重み'],
    surrogate: 'a\udc80',
    python2: 'hi',
    bytes: Uint8Array.of(0, 255),
    set: new Set([4]),
    byNumber: new Map([[3, true]]),
    ordered: { a: 1 },
    complex: { re: 1, im: 2 },
    size: [2],
    device: 'cuda:1',
    dtype: 'torch.bfloat16',
    args: { lr: 1 },
  });
});

test('gives paths as text', async () => {
  const path = (type: string, ...parts: string[]) => call('pathlib', type, ...parts.map(text));
  const tree = list(
    path('PosixPath', '/', 'a', 'b'),
    path('PosixPath'),
    path('WindowsPath', 'C:\\', 'a', 'b'),
    call('pathlib._local', 'PosixPath', text('../a'), text('/b'), text('c')),
  );
  using model = await load(archive(tree, []));
  expect(model.value).toEqual(['/a/b', '.', 'C:\\a\\b', '/b/c']);
});

test('reads NumPy arrays and scalars beside tensors', async () => {
  const scalar = (type: Buffer, data: Buffer) =>
    call('numpy.core.multiarray', 'scalar', type, binary(data));
  const tree = dict({
    weight: vector(6),
    mean: numpyArray(numpyType('f4', '>'), [2, 3], Buffer.from(SIX).swap32(), true),
    loss: scalar(numpyType('f2', '>'), Buffer.of(0x3e, 0)),
    step: scalar(numpyType('i8'), u64(12)),
  });
  using model = await load(archive(tree, [SIX]));
  expect(model.value).toMatchObject({ loss: 1.5, step: 12 });
  expect(model.tensors.get('mean')?.toArray()).toEqual([
    [0, 2, 4],
    [1, 3, 5],
  ]);
});

test('reads a bare storage, and the views of storages that PyTorch 0.3 wrote', async () => {
  const window = tuple(text('v'), int(2), int(3));
  const tree = list(storage(6, { window }), view(storage(6, { window }), [2], [1], 1));
  expect(await valuesIn(legacy(tree, [join(u64(6), SIX)]))).toEqual({ 0: [2, 3, 4], 1: [3, 4] });
});

test('reads a legacy pickle that is longer than the first read', async () => {
  const file = legacy(list(text('x'.repeat(3e6)), vector(1)), [join(u64(1), f32(7))]);
  expect(await valuesIn(file)).toEqual({ 1: [7] });
});

test('takes __proto__ as only a name', async () => {
  const tree = dict({ ['__proto__']: dict({ polluted: vector(6) }), constructor: int(1) });
  using model = await load(archive(tree, [SIX]));
  expect([...model.tensors.keys()]).toEqual(['__proto__.polluted']);
  expect(Object.keys(model.value as object)).toEqual(['__proto__', 'constructor']);
  expect('polluted' in (model.value as object)).toBe(false);
});

describe('refusals', () => {
  const doubled = Array.from({ length: 64 }, () => 'q\x00h\x00\x86');
  const longList = join('](', 'N'.repeat(1e5), 'eq\x000');
  const many = (part: string | Buffer) => join('(', ...Array(1e4).fill(part), 't');

  test.each([
    ['a call of a class', call('torch', 'Tensor'), /no function/],
    ['an array larger than its data', numpyArray(numpyType('f4'), [2 ** 40], SIX), /do not fit/],
    ['a string of 4 GB', join('X', u32(-1)), /cut short/],
    ['bytes of 2^63', join('\x96', u64(2n ** 63n)), /cut short/],
    ['text that is not UTF-8', join('X', u32(2), '\xff\xed'), /not UTF-8/],
    ['a far memo index', join('Nr', u32(-2)), /numbers a value/],
    ['a value that was never made', 'h\x05', /never made/],
    ['deep nesting', join(')', '\x85'.repeat(1e5)), /nested more than/],
    ['a list that holds itself', ']q\x00h\x00a', /holds itself/],
    ['exponential sharing', join(vector(6), ...doubled), /repeats its shared parts/],
  ])('%s', async (_, tree, message) => {
    await expectRefusal(load(archive(join(tree), [SIX])), 'BAD_FILE', message);
  });

  test.each([
    ['a pickled model', call('__main__', 'Net'), /"__main__\.Net".*state_dict/],
    ['a function of the system', call('os', 'system', text('true')), /"os\.system"/],
    ['one named on the stack', join(text('builtins'), text('eval'), '\x93'), /"builtins\.eval"/],
    ['a property of objects', global('builtins', '__proto__'), /"builtins\.__proto__"/],
    ['NumPy arrays alone', numpyArray(numpyType('f4'), [6], SIX), /NumPy arrays.*no tensor/],
    ['a sparse tensor', global('torch._utils', '_rebuild_sparse_tensor'), /to_dense/],
    ["a quantized module's dtype", global('torch', 'qint8'), /dequantize/],
    ['a quantized tensor', global('torch._utils', '_rebuild_qtensor'), /dequantize/],
    ['an array of objects', numpyArray(numpyType('O8', '|'), [], SIX), /object array/],
    ['a tensor as a key', join('}', vector(6), 'Ns'), /as a key/],
    ['exponential sharing in a key', join('}N', ...doubled, 'Ns'), /as a key/],
    [
      'endless copies of a list',
      join(longList, many(call('builtins', 'set', 'h\x00'))),
      /too many/,
    ],
    [
      'endless copies of bytes',
      join(text('x'.repeat(1e6)), 'q\x000', many(call('builtins', 'bytes', 'h\x00'))),
      /too many/,
    ],
    ['a million empty dicts', list('}'.repeat(1e6)), /too many/],
  ])('%s', async (_, tree, message) => {
    await expectRefusal(load(archive(join(tree), [SIX])), 'UNSUPPORTED', message);
  });

  test.each([
    [
      'TorchScript',
      zip({ 'm/data.pkl': '', 'm/constants.pkl': '' }),
      'UNSUPPORTED',
      /TorchScript.*state_dict/,
    ],
    ['a zip bomb', archive(list('N'.repeat(2e6)), [], { deflate: true }), 'UNSUPPORTED', /bomb/],
    ['another kind of zip', zip({ 'notes.txt': 'hello' }), 'UNSUPPORTED', /no data\.pkl/],
    ['a plain pickle', pickled(dict({ a: int(1) })), 'UNSUPPORTED', /plain pickle/],
    ['the tar format', join('sys_info'.padEnd(257, '\0'), 'ustar'), 'UNSUPPORTED', /tar/],
    ['an unknown byte order', archive('N', [], { order: 'middle' }), 'BAD_FILE', /"middle"/],
    [
      'a frame of the wrong size',
      legacy(vector(6), [join(u64(5), SIX)]),
      'BAD_FILE',
      /has 5 elements/,
    ],
  ])('%s', async (_, file, code, message) => {
    await expectRefusal(load(file), code, message);
  });

  test.each(DEVICES)('a load that fails midway frees what it took on %s', async (device) => {
    const tree = list(vector(6), vector(6, { key: '1' }));
    const file = archive(tree, [SIX, SIX], { deflate: true, lies: { crc: 1 } });
    const before = allocated();
    await expectRefusal(load(file, { device }), 'BAD_FILE', /fails its checksum/);
    expect(allocated()).toEqual(before);
  });
});
