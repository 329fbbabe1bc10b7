// Since PyTorch 1.6, a checkpoint is a zip with one folder of any name. In it, `data.pkl` is the
// tree, `data/KEY` is a storage, and `byteorder` says how the storages' numbers are written.
import { type Contents, MAX_HEADER_BYTES } from '../format.js';
import { badFile, quote, unsupported } from '../messages.js';
import type { Source } from '../source.js';
import type { StoredBytes } from '../stored.js';
import { locateMembers, readMember } from '../zip/member.js';
import { readZip, type ZipMember } from '../zip/read.js';
import { Cursor, EndOfBytes } from './cursor.js';
import { notWeights } from './globals.js';
import { malformed } from './objects.js';
import { type Pickle, unpickle } from './unpickler.js';
import { contentsOf } from './values.js';

const PICKLE_NAME = /^([^/]*\/)?data\.pkl$/;
const SMALL_PICKLE_BYTES = 2 ** 20;
const MAX_PICKLE_RATIO = 64;

export async function readArchive(source: Source): Promise<Contents> {
  const members = await readZip(source);
  const tree = [...members.values()].find(({ name }) => PICKLE_NAME.test(name));
  if (!tree) {
    throw unsupported('this zip has no data.pkl, so it is no checkpoint; unzip it and look inside');
  }
  const folder = tree.name.slice(0, -'data.pkl'.length);
  if (members.has(`${folder}constants.pkl`)) throw notWeights('a TorchScript program');
  const byteOrder = await readByteOrder(source, members.get(`${folder}byteorder`));

  const pickle = await readPickle(source, tree);
  const locate = await locateMembers(source, [...members.values()]);
  const storages = new Map<ZipMember, StoredBytes>();
  return contentsOf(pickle, (key) => {
    const member = members.get(`${folder}data/${key}`);
    if (!member) throw badFile(`the zip lacks storage ${quote(key)}`);
    const known = storages.get(member);
    if (known) return known;
    const { source, position, nbytes } = locate(member);
    const storage = { source, position, nbytes, byteOrder } as const;
    storages.set(member, storage);
    return storage;
  });
}

async function readPickle(source: Source, member: ZipMember): Promise<Pickle> {
  if (member.size > MAX_HEADER_BYTES) {
    const sizes = `${member.size} bytes, and the limit is ${MAX_HEADER_BYTES}`;
    throw unsupported(`the pickle takes ${sizes}; keep large values in tensors`);
  }
  if (member.size > Math.max(SMALL_PICKLE_BYTES, MAX_PICKLE_RATIO * source.size)) {
    const problem = `the pickle inflates to over ${MAX_PICKLE_RATIO} times the file`;
    throw unsupported(
      `${problem}, as a zip bomb does; if you trust it, zip it with no compression`,
    );
  }
  try {
    return unpickle(new Cursor(await readMember(source, member, member.size)));
  } catch (error) {
    throw error instanceof EndOfBytes ? malformed('it is cut short') : error;
  }
}

async function readByteOrder(source: Source, member: ZipMember | undefined) {
  if (!member) return 'little';
  const order = String.fromCharCode(...(await readMember(source, member, 16)));
  if (order === 'little' || order === 'big') return order;
  throw badFile(`the byte order is ${quote(order)}, not "little" or "big"`);
}
