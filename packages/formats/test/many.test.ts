import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { load, open, save, scope } from 'tensorferry';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bytesSource } from '../src/source.js';
import { locateMembers } from '../src/zip/member.js';
import { readZip } from '../src/zip/read.js';
import { deflatedZip, dict, npy } from './numpy-files.js';
import { allocated, DEVICES, digests, expectRefusal, noise, scratch } from './support.js';

const SHAPES = [[3], [], [0, 2], [5, 7], [3], [1, 33]];
const DTYPES = ['uint8', 'float32', 'int16', 'float64', 'float32'] as const;

/** More than one batch of small tensors, with a large one and transposes among them. */
function mixture(device: string) {
  const made = Array.from({ length: 600 }, (_, seed) => {
    const shape = seed === 100 ? [500, 300] : SHAPES[seed % SHAPES.length];
    const tensor = noise(shape, DTYPES[seed % DTYPES.length], { device, seed });
    return [`t${seed}`, seed % 12 === 3 ? tensor.transpose(0, 1) : tensor] as const;
  });
  return new Map(made);
}

async function expectRightChecksums(path: string) {
  const file = readFileSync(path);
  const members = [...(await readZip(bytesSource(file))).values()];
  const sums = members.map(({ position, size }) => crc32(file.subarray(position, position + size)));
  expect(members.map((member) => member.crc32)).toEqual(sums);
  const inLocalHeaders = members.map(({ position }) =>
    file.readUInt32LE(file.lastIndexOf('PK\x03\x04', position - 30) + 14),
  );
  expect(inLocalHeaders).toEqual(sums);
}

describe.each(DEVICES.slice(0, 2))('on %s', (device) => {
  test.each(['safetensors', 'pt', 'npz'])('many tensors survive a .%s and its copy', (extension) =>
    scope(async () => {
      const { folder } = scratch();
      const [path, copy] = ['a', 'b'].map((name) => join(folder, `${name}.${extension}`));
      const tensors = mixture(device);
      await save(path, tensors);
      using file = await open(path);
      // Ready tensors and lazy ones are written at different times, and here they interleave.
      const mixed = new Map<string, unknown>(file.entries);
      for (const name of ['t7', 't8', 't300']) mixed.set(name, tensors.get(name));
      await save(copy, mixed);
      for (const each of [path, copy]) {
        using loaded = await load(each, { device });
        expect(digests(loaded.tensors)).toEqual(digests(tensors));
        if (extension !== 'safetensors') await expectRightChecksums(each);
      }
    }),
  );
});

test('deflated members of all sizes load, and a small damaged one is refused', async () => {
  const sizes = [1, 0, 70_000, 300, 90_000, 80_000, 100_000, 75_000, 300];
  const arrays = sizes.map((size, seed) => Uint8Array.from({ length: size }, (_, at) => at * seed));
  const members = arrays.map((array, at) => [
    `${at}.npy`,
    npy(dict('|u1', `(${array.length},)`), array),
  ]);
  const zip = deflatedZip(Object.fromEntries(members));
  using whole = await load(zip);
  const found = Array.from(whole.tensors.values(), (tensor) => crc32(tensor.toBytes()));
  expect(found).toEqual(arrays.map((array) => crc32(array)));

  const before = allocated();
  zip[zip.lastIndexOf('PK\x01\x02') + 16] ^= 1;
  const { path } = scratch();
  writeFileSync(path, zip);
  await expectRefusal(load(path), 'BAD_FILE', /"8.npy".*checksum/);
  expect(allocated()).toEqual(before);
});

test("a load's value and descriptions do not follow changes to its map", async () => {
  const { path } = scratch();
  using a = noise([2], 'int8');
  await save(path, { a, b: a });
  using model = await load(path);
  const b = model.tensors.get('b');
  model.tensors.clear();
  expect(model.value.b).toBe(b);
  expect([...model.descriptions.keys()]).toEqual(['a', 'b']);
});

test('the event loop turns while small deflated members are inflated', async () => {
  const member = npy(dict('|u1', '(100,)'), new Uint8Array(100));
  const zip = deflatedZip({ 'a.npy': member, 'b.npy': member, 'c.npy': member });
  const source = bytesSource(zip);
  const members = [...(await readZip(source)).values()];
  // By this clock, each member takes a second.
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
  onTestFinished(() => clock.mockRestore());
  let ended = false;
  const locating = locateMembers(source, members).finally(() => (ended = true));
  let turns = 0;
  for (; !ended; turns++) await setImmediate();
  await locating;
  expect(turns).toBeGreaterThanOrEqual(members.length);
});

test('the event loop turns during a crowd of small reads', async () => {
  using file = await open(npy(dict('|u1', '(3,)'), Uint8Array.of(1, 2, 3)));
  let done = 0;
  const reads = Array.from({ length: 100 }, () => file.read('tensor').then(() => done++));
  await setImmediate();
  expect(done).toBeLessThan(20);
  await Promise.all(reads);
});
