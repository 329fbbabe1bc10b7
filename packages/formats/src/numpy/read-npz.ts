import type { Contents } from '../format.js';
import { quote, within } from '../messages.js';
import type { Source } from '../source.js';
import type { StoredTensor } from '../stored.js';
import { readMember, storageOf } from '../zip/member.js';
import { readZip } from '../zip/read.js';
import { readArray } from './read-npy.js';
import { MEMBER_SUFFIX } from './spec.js';

export async function readNpz(source: Source): Promise<Contents> {
  const tensors = new Map<string, StoredTensor>();
  for (const [name, member] of await readZip(source)) {
    if (!name.endsWith(MEMBER_SUFFIX)) continue;
    const file = storageOf(source, member);
    const array = await readArray(file, (length) => readMember(source, member, length)).catch(
      (error) => Promise.reject(within(`member ${quote(name)}`, error)),
    );
    tensors.set(name.slice(0, -MEMBER_SUFFIX.length), array);
  }
  return { tensors, metadata: {} };
}
