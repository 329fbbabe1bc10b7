import type { Contents } from '../format.js';
import { quote, within } from '../messages.js';
import { visitScattered } from '../scattered.js';
import type { Source } from '../source.js';
import type { StoredTensor } from '../stored.js';
import { readMember, storageOf } from '../zip/member.js';
import { readZip, type ZipMember } from '../zip/read.js';
import { readArray, USUAL_HEADER_BYTES } from './read-npy.js';
import { MEMBER_SUFFIX } from './spec.js';

export async function readNpz(source: Source): Promise<Contents> {
  const members = [...(await readZip(source)).values()].filter(({ name }) =>
    name.endsWith(MEMBER_SUFFIX),
  );
  const starts = await readStarts(source, members);
  const tensors = new Map<string, StoredTensor>();
  for (const member of members) {
    const readStart = async (length: number) =>
      (length === USUAL_HEADER_BYTES && starts.get(member)) || readMember(source, member, length);
    try {
      const array = await readArray(storageOf(source, member), readStart);
      tensors.set(member.name.slice(0, -MEMBER_SUFFIX.length), array);
    } catch (error) {
      throw within(`member ${quote(member.name)}`, error);
    }
  }
  return { tensors, metadata: {} };
}

/** The usual header's bytes of each stored member, in far fewer reads than one each. */
async function readStarts(source: Source, members: readonly ZipMember[]) {
  const stored = members
    .filter(({ deflated, size }) => !deflated && size >= USUAL_HEADER_BYTES)
    .sort((a, b) => a.position - b.position);
  const starts = new Map<ZipMember, Uint8Array>();
  const positions = stored.map(({ position }) => position);
  await visitScattered(source, positions, USUAL_HEADER_BYTES, ({ buffer, byteOffset }, index) => {
    starts.set(stored[index], new Uint8Array(buffer, byteOffset, USUAL_HEADER_BYTES).slice());
  });
  return starts;
}
