import fc from 'fast-check';
import { FerryError, load } from 'tensorferry';
import { expect, test } from 'vitest';
import { fuzz } from './fuzz.js';
import { entry, expectRefusal, rawFile } from './support.js';

const BYTE = JSON.stringify(entry('U8', [1], 0, 1));
const one = (description, size = 0) => rawFile({ a: description }, size);
const latin1 = (text: string) => Buffer.from(text, 'latin1');

test.each([
  ['an empty file', Buffer.alloc(0), /is empty/],
  ['half a length', Buffer.alloc(5), /cut short/],
  ['a cut header', one(entry('U8', [1], 0, 1)).subarray(0, 20), /cut short.*12 of its header/],
  ['cut data', one(entry('F32', [4], 0, 16), 15), /cut short/],
  ['a header over the limit', latin1('\xff\xff\xff\x7f\0\0\0\0{}'), /limit is 100000000/],
  ['bad UTF-8', rawFile(latin1(`{"\xff":${BYTE}}`), 1), /not UTF-8/],
  ['an unclosed header', rawFile('{"a":1'), /not a whole JSON object/],
  ['a trailing comma', rawFile(`{"a":${BYTE},}`, 1), /a comma after its last/],
  ['a missing comma', rawFile(`{"a":${BYTE} "b":${BYTE}}`, 1), /not valid JSON/],
  ['a name used twice', rawFile(`{"a":${BYTE},"\\u0061":${BYTE}}`, 1), /name "a" twice/],
  ['metadata given twice', rawFile('{"__metadata__":{"a":"","a":""}}'), /name "a" twice/],
  ['metadata that is no string', rawFile({ __metadata__: { a: 1 } }), /"a" is not a string/],
  ['an entry that is no object', one(3), /"a" must be an object/],
  ['no dtype', one({ shape: [], data_offsets: [0, 0] }), /needs a dtype/],
  ['a negative size', one(entry('U8', [-1], 0, 0)), /needs a shape/],
  ['a fractional size', one(entry('U8', [0.5], 0, 0)), /needs a shape/],
  ['three offsets', one(entry('U8', [1], 0, 1, 2), 1), /needs data_offsets/],
  ['an offset past 2^53', one(entry('U8', [0], 2 ** 60, 2 ** 60)), /needs data_offsets/],
  ['a size that overflows', one(entry('F32', [2 ** 32, 2 ** 32], 0, 0)), /overflows/],
  ['an overflow behind a zero', one(entry('U8', [0, 2 ** 40, 2 ** 40], 0, 0)), /overflows/],
  ['a huge size in a small file', one(entry('U8', [2 ** 50], 0, 2 ** 50)), /cut short/],
  ['offsets that miss the shape', one(entry('F32', [2], 0, 4), 4), /float32 \[2\] takes 8 bytes/],
  ['reversed offsets', one(entry('U8', [1], 1, 0), 1), /data_offsets \[1, 0\]/],
  ['a gap', one(entry('U8', [1], 2, 3), 3), /gap of 2 bytes comes before tensor "a"/],
  ['an overlap', rawFile(`{"a":${BYTE},"b":${BYTE}}`, 1), /"a" and "b" overlap/],
  ['bytes after the tensors', one(entry('U8', [1], 0, 1), 4), /3 stray bytes/],
  ['deep nesting', rawFile(`{"a":${'['.repeat(1e6)}${']'.repeat(1e6)}}`), /no tensor needs/],
  ['a Git LFS pointer', latin1('version https://git-lfs.github.com/spec/v1\n'), /git lfs pull/],
  ['a web page', latin1('\n<!DOCTYPE html><title>404</title>'), /web page/],
  ['plain text', latin1('Entry not found'), /no tensor format starts with "Entry not found"/],
])('%s is a bad file', async (_, bytes, message) => {
  await expectRefusal(load(bytes), 'BAD_FILE', message);
});

test('any name is only a name, and names keep their order', async () => {
  const names = ['__proto__', '10', '2', 'constructor', '', 'a"b\\', '{[,:', '重み😀'];
  const members = names.map(
    (name, at) => `${JSON.stringify(name)} : ${JSON.stringify(entry('U8', [], at, at + 1))}`,
  );
  const header = `\n{ "__metadata__": {"__proto__": "x"}, ${members.join(' ,\n')} }  `;
  using model = await load(rawFile(header, Uint8Array.from(names.keys())));
  const loaded = Array.from(model.tensors, ([name, tensor]) => [tensor.item(), name]);
  expect(loaded).toEqual([...names.entries()]);
  expect(Object.keys(model.value).sort()).toEqual(names.toSorted());
  expect(Object.entries(model.metadata)).toEqual([['__proto__', 'x']]);
});

test('a name in a message cannot steer the terminal', async () => {
  const error = await load(rawFile({ '\x1b[2J\x9b\u202e': 0 })).catch((reason) => reason);
  expect(error.message).toMatch(/^[ -~]+$/);
});

test('a header whose length spells the start of a pickle is still safetensors', async () => {
  using model = await load(rawFile('{"__metadata__":null}'.padEnd(0x0280)));
  expect([model.tensors.size, model.metadata]).toEqual([0, {}]);
});

test('4-bit values load in pairs', async () => {
  using model = await load(one(entry('F4', [2, 6], 0, 6), 6));
  expect([model.value.a.dtype, model.value.a.shape]).toEqual(['float4_e2m1fn_x2', [2, 3]]);
});

test('100,000 tensors load', async () => {
  const bytes = Uint8Array.from({ length: 100_000 }, (_, at) => at % 251);
  const members = Array.from(bytes, (_, at) => [`t${at}`, entry('U8', [], at, at + 1)]);
  using model = await load(rawFile(Object.fromEntries(members), bytes));
  expect(Uint8Array.from(model.tensors.values(), (tensor) => tensor.item())).toEqual(bytes);
});

const VALID = rawFile(
  { __metadata__: { a: 'b' }, x: entry('F32', [2, 1], 0, 8), y: entry('I16', [2], 8, 12) },
  12,
);

test('every cut of a file is a bad file', async () => {
  for (let size = 0; size < VALID.length; size++) {
    await expectRefusal(load(VALID.subarray(0, size)), 'BAD_FILE', /cut short|empty/);
  }
});

test('a damaged header loads only if it is still JSON, and is otherwise refused', async () => {
  const character = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('{}[]",:\\ 019-')));
  const edits = fc.array(fc.tuple(fc.nat(VALID.length - 1), character), { maxLength: 3 });
  const property = fc.asyncProperty(edits, async (changes) => {
    const bytes = Buffer.from(VALID);
    for (const [at, value] of changes) bytes[at] = value;
    const result = await load(bytes).catch((reason) => reason);
    if (result instanceof FerryError) {
      expect(['BAD_FILE', 'UNSUPPORTED']).toContain(result.code);
      return;
    }
    const { __metadata__, ...tensors } = JSON.parse(bytes.toString('utf8', 8, 8 + bytes[0]));
    expect([...result.tensors.keys()].sort()).toEqual(Object.keys(tensors).sort());
    expect(result.metadata).toEqual(__metadata__);
    result.dispose();
  });
  await fc.assert(property, { seed: 1, numRuns: 5000 });
});

fuzz('safetensors', [
  VALID,
  rawFile({ a: entry('F4', [1, 2], 0, 1), '': entry('BOOL', [0], 1, 1) }, 1),
]);
