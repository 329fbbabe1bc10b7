import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { bytesSource, type Source } from '../src/source.js';
import { readMember } from '../src/zip/member.js';
import { readZip } from '../src/zip/read.js';
import { ZipLayout } from '../src/zip/write.js';
import { zip } from './pickles.js';
import { expectRefusal } from './support.js';

async function unzip(file: Uint8Array) {
  const source = bytesSource(file);
  const contents = new Map<string, Buffer>();
  for (const [name, member] of await readZip(source)) {
    contents.set(name, Buffer.from(await readMember(source, member, Infinity)));
  }
  return contents;
}

/** A file of any size, in which only the pieces are not zeros. */
function sparse(pieces: { position: number; bytes: Uint8Array }[]): Source & { reads: number } {
  const last = pieces[pieces.length - 1];
  return {
    ...bytesSource(new Uint8Array()),
    size: last.position + last.bytes.length,
    reads: 0,
    async read(start, length) {
      this.reads++;
      const into = new Uint8Array(length);
      for (const { position, bytes } of pieces) {
        if (position >= start + length || position + bytes.length <= start) continue;
        const part = bytes.subarray(Math.max(0, start - position), start + length - position);
        into.set(part, Math.max(0, position - start));
      }
      return into;
    },
  };
}

test.each([false, true])('reads members and skips folders (deflated: %s)', async (deflate) => {
  const large = randomBytes(700_000);
  const contents = await unzip(zip({ 'a/': '', '../b': 'hi', none: '', large }, { deflate }));
  expect([...contents.keys()]).toEqual(['../b', 'none', 'large']);
  expect([String(contents.get('../b')), String(contents.get('none'))]).toEqual(['hi', '']);
  expect(contents.get('large')?.equals(large)).toBe(true);
});

test.each([
  ['no members', []],
  ['sizes and positions past 4 GiB', [3, 2 ** 32 - 1, 0, 5 * 2 ** 30, 1]],
  ['more than 65,535 members', Array(66_000).fill(1)],
])('reads back a layout with %s, in few reads', async (_, sizes) => {
  const members = sizes.map((size, index) => ({ name: `重み/${index}`, size }));
  const layout = new ZipLayout();
  const placed = members.map(({ name, size }) => layout.add(name, size));
  const positions = placed.map(({ position }) => position);
  const headers = placed.map((member, index) => ({
    position: member.position - member.length,
    bytes: member.bytes(crc32(members[index].name)),
  }));
  const source = sparse([...headers, ...layout.directory()]);
  const found = [...(await readZip(source)).values()];
  const expected = members.map(({ name, size }, index) => [
    name,
    size,
    positions[index],
    crc32(name),
  ]);
  expect(found.map((m) => [m.name, m.size, m.position, m.crc32]).join()).toBe(expected.join());
  expect(positions.filter((position) => position % 64 !== 0)).toEqual([]);
  expect(source.reads).toBeLessThan(100);
});

test.each([
  ['members that overlap', { lies: { position: 0 } }, 'BAD_FILE', /overlaps/],
  ['a member past the end', { lies: { size: 2 ** 31 } }, 'BAD_FILE', /overlaps/],
  ['a wrong position', { lies: { position: 40, size: 0 } }, 'BAD_FILE', /not where/],
  ['one name twice', { lies: { name: 'a' } }, 'BAD_FILE', /two members "a"/],
  ['bzip2', { lies: { method: 12 } }, 'UNSUPPORTED', /method 12/],
  ['a password', { deflate: true, lies: { flags: 1 } }, 'UNSUPPORTED', /encrypted/],
  ['an impossible ratio', { deflate: true, lies: { size: 2 ** 31 } }, 'BAD_FILE', /claims/],
  [
    'a bomb that claims to be small',
    { deflate: true, lies: { size: 9 } },
    'BAD_FILE',
    /more than its 9/,
  ],
  [
    'a member that ends early',
    { deflate: true, lies: { size: 1e6 + 1 } },
    'BAD_FILE',
    /ends after/,
  ],
  ['a wrong checksum', { deflate: true, lies: { crc: 0 } }, 'BAD_FILE', /checksum/],
  ['data that is not deflated', { lies: { method: 8 } }, 'BAD_FILE', /does not inflate/],
])('refuses %s', async (_, options, code, message) => {
  await expectRefusal(unzip(zip({ a: 'x', b: Buffer.alloc(1e6) }, options)), code, message);
});

test('refuses a zip that is cut short', async () => {
  await expectRefusal(unzip(zip({ a: 'x' }).subarray(0, -1)), 'BAD_FILE', /cut short/);
});
