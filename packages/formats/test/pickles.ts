// PyTorch files put together without the code under test.
import { crc32, deflateRawSync } from 'node:zlib';

type Part = string | Uint8Array;

/** Strings are Latin-1, so that instructions can be written as in Python's `pickletools`. */
export const join = (...parts: Part[]) =>
  Buffer.concat(
    parts.map((part) => (typeof part === 'string' ? Buffer.from(part, 'latin1') : part)),
  );

export const bytesOf = ({ buffer }: ArrayBufferView) => Buffer.from(buffer);
export const u16 = (...values: number[]) => bytesOf(Uint16Array.from(values));
export const u32 = (...values: number[]) => bytesOf(Uint32Array.from(values));
export const u64 = (...values: (number | bigint)[]) => bytesOf(BigUint64Array.from(values, BigInt));
export const f32 = (...values: number[]) => bytesOf(Float32Array.from(values));

export const int = (value: number | bigint) => join('\x8a\x08', u64(value));
export const text = (value: string) => join('X', u32(Buffer.byteLength(value)), Buffer.from(value));
export const global = (module: string, name: string) => `c${module}\n${name}\n`;
export const tuple = (...items: Part[]) => join('(', ...items, 't');
export const list = (...items: Part[]) => join('](', ...items, 'e');
export const call = (module: string, name: string, ...args: Part[]) =>
  join(global(module, name), tuple(...args), 'R');
export const dict = (pairs: Record<string, Part>) =>
  join('}(', ...Object.entries(pairs).flatMap(([key, value]) => [text(key), value]), 'u');
export const pickled = (value: Part) => join('\x80\x02', value, '.');
export const binary = (bytes: Buffer) =>
  call('_codecs', 'encode', text(bytes.toString('latin1')), text('latin1'));

export const storage = (count: number, { key = '0', type = 'Float', window = '' as Part } = {}) =>
  join(
    tuple(
      text('storage'),
      global('torch', `${type}Storage`),
      text(key),
      text('cuda:7'),
      int(count),
      window,
    ),
    'Q',
  );

export const view = (id: Part, shape: number[], strides: number[], offset = 0, flags: Part = '') =>
  call(
    'torch._utils',
    '_rebuild_tensor_v2',
    id,
    int(offset),
    tuple(...shape.map(int)),
    tuple(...strides.map(int)),
    '\x89',
    call('collections', 'OrderedDict'),
    flags,
  );

export const vector = (count: number, options = {}) => view(storage(count, options), [count], [1]);

export const numpyType = (code: string, order = '<') =>
  join(call('numpy', 'dtype', text(code)), tuple(int(3), text(order)), 'b');

export const numpyArray = (type: Part, shape: number[], data: Buffer, fortran = false) =>
  join(
    call('numpy._core.multiarray', '_reconstruct', global('numpy', 'ndarray')),
    tuple(int(1), tuple(...shape.map(int)), type, fortran ? '\x88' : '\x89', binary(data)),
    'b',
  );

export interface Lies {
  size?: number;
  crc?: number;
  position?: number;
  method?: number;
  flags?: number;
  name?: string;
}

/** `lies` replace what the directory says of the last member. */
export function zip(members: Record<string, Part>, { deflate = false, lies = {} as Lies } = {}) {
  const [body, directory]: Buffer[][] = [[], []];
  const entries = Object.entries(members);
  let end = 0;
  for (const [index, [key, content]] of entries.entries()) {
    const plain = join(content);
    const data = deflate ? deflateRawSync(plain) : plain;
    const truth = { size: plain.length, crc: crc32(plain), position: end, name: key };
    const told = { ...truth, method: deflate ? 8 : 0, flags: 0 };
    if (index === entries.length - 1) Object.assign(told, lies);
    const sizes = u32(0, told.crc, deflate ? data.length : told.size, told.size);
    const shared = join(u16(20, told.flags, told.method), sizes, u16(told.name.length, 0));
    body.push(join('PK\x03\x04', shared, told.name, data));
    directory.push(
      join('PK\x01\x02', u16(20), shared, Buffer.alloc(10), u32(told.position), told.name),
    );
    end += body[index].length;
  }
  const listing = Buffer.concat(directory);
  const counts = u16(0, 0, entries.length, entries.length);
  return join(...body, listing, 'PK\x05\x06', counts, u32(listing.length, end), u16(0));
}

export function archive(tree: Part, storages: Part[] = [], { order = 'little', ...options } = {}) {
  const data = storages.map((bytes, key) => [`any/data/${key}`, bytes]);
  const members = { 'any/byteorder': order, 'any/data.pkl': pickled(tree) };
  return zip({ ...members, ...Object.fromEntries(data) }, options);
}

/** The frames are given whole, with their counts. */
export function legacy(tree: Part, frames: Part[] = []) {
  const magic = join('\x8a\x0a', Buffer.from('1950a86a20f9469cfc6c', 'hex').reverse());
  const keys = list(...frames.map((_, key) => text(String(key))));
  return join(...[magic, int(1001), '}', tree, keys].map(pickled), ...frames);
}
