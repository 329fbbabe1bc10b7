// Before PyTorch 1.6, a checkpoint was five pickles: a magic number, a version, notes on the machine,
// the tree, and the storages' keys. Each storage follows as a raw frame, which is little-endian
// whatever the notes say.
import { type Contents, MAX_HEADER_BYTES } from '../format.js';
import { badFile, quote, unsupported } from '../messages.js';
import { visitScattered } from '../scattered.js';
import type { Source } from '../source.js';
import type { StoredBytes } from '../stored.js';
import { Cursor, EndOfBytes } from './cursor.js';
import { itemsOf, type StorageId, textOf } from './objects.js';
import { COUNT_BYTES } from './spec.js';
import { type Pickle, unpickle } from './unpickler.js';
import { bytesIn, contentsOf } from './values.js';

const MAGIC = 0x1950a86a20f9469cfc6cn;
const VERSION = 1001;
const FIRST_READ_BYTES = 2 ** 18;
const GROWTH = 8;

interface Head {
  readonly tree: Pickle;
  readonly keys: readonly string[];
  readonly end: number;
}

export async function readLegacy(source: Source): Promise<Contents> {
  const head = await readHead(source);
  const storages = await locateStorages(source, head);
  return contentsOf(head.tree, (key) => {
    const storage = storages.get(key);
    if (!storage) throw badFile(`the file lacks storage ${quote(key)}`);
    return storage;
  });
}

/** Nothing says how long the pickles are, so more of the file is tried until they end. */
async function readHead(source: Source): Promise<Head> {
  const limit = Math.min(source.size, MAX_HEADER_BYTES);
  for (let length = FIRST_READ_BYTES; ; length *= GROWTH) {
    try {
      return parseHead(new Cursor(await source.read(0, Math.min(length, limit))));
    } catch (error) {
      if (!(error instanceof EndOfBytes)) throw error;
    }
    if (length < limit) continue;
    if (limit === source.size) throw badFile('the file is cut short inside its pickle');
    throw unsupported(`the pickle takes over ${limit} bytes; keep large values in tensors`);
  }
}

function parseHead(cursor: Cursor): Head {
  if (unpickle(cursor).root !== MAGIC) {
    throw unsupported('this is a plain pickle; save its tensors with torch.save');
  }
  if (unpickle(cursor).root !== VERSION) throw badFile(`the format's version is not ${VERSION}`);
  unpickle(cursor);
  const tree = unpickle(cursor);
  const keys = itemsOf(unpickle(cursor).root, 'the list of storages');
  return { tree, keys: keys.map((key) => textOf(key, 'a key')), end: cursor.position };
}

async function locateStorages(source: Source, { tree, keys, end }: Head) {
  const ids = new Map(tree.storages.map((id) => [id.key, id]));
  const storages = new Map<string, StoredBytes>();
  const frames: { id: StorageId; start: number }[] = [];
  let start = end;
  for (const key of keys) {
    const id = ids.get(key);
    if (!id || storages.has(key)) throw badFile(`storage ${quote(key)} is unused or listed twice`);
    frames.push({ id, start });
    storages.set(key, { source, position: start + COUNT_BYTES, nbytes: bytesIn(id) });
    start += COUNT_BYTES + bytesIn(id);
  }
  if (start > source.size) {
    throw badFile(`the file is cut short: it has ${source.size} of ${start} bytes`);
  }
  const starts = frames.map((frame) => frame.start);
  await visitScattered(
    source,
    starts,
    () => COUNT_BYTES,
    (bytes, at, index) => {
      const { key, count } = frames[index].id;
      const found = bytes.readBigUInt64LE(at);
      if (found === BigInt(count)) return;
      throw badFile(`storage ${quote(key)} has ${found} elements, and the pickle says ${count}`);
    },
  );
  return storages;
}
