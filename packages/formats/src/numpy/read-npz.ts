import type { Contents } from '../format.js';
import { quote, within } from '../messages.js';
import { visitScattered } from '../scattered.js';
import type { Source } from '../source.js';
import type { StoredBytes, StoredTensor } from '../stored.js';
import { locateMembers, readMember } from '../zip/member.js';
import { readZip } from '../zip/read.js';
import { arrayIn, type Header, headerIn, readHeader, USUAL_HEADER_BYTES } from './read-npy.js';
import { MEMBER_SUFFIX } from './spec.js';

export async function readNpz(source: Source): Promise<Contents> {
  const members = [...(await readZip(source)).values()].filter(({ name }) =>
    name.endsWith(MEMBER_SUFFIX),
  );
  const files = members.map(await locateMembers(source, members));
  const starts = await readStarts(files);
  const parsed = new Map<string, Header>();
  const tensors = new Map<string, StoredTensor>();
  for (const [index, member] of members.entries()) {
    try {
      const start = starts[index];
      const header =
        (start && headerIn(start, parsed)) ||
        (await readHeader(files[index], (length) => readMember(source, member, length)));
      const array = arrayIn(files[index], header);
      tensors.set(member.name.slice(0, -MEMBER_SUFFIX.length), array);
    } catch (error) {
      throw within(`member ${quote(member.name)}`, error);
    }
  }
  return { tensors, metadata: {} };
}

/** The usual header's bytes of each file that is no stream, in far fewer reads than one each. */
async function readStarts(files: readonly StoredBytes[]) {
  const lengthOf = (index: number) => Math.min(USUAL_HEADER_BYTES, files[index].nbytes);
  const starts: (string | undefined)[] = files.map(() => undefined);
  for (const from of new Set(files.map(({ source }) => source))) {
    if (!('handle' in from)) continue;
    const indices = [...files.keys()]
      .filter((index) => files[index].source === from)
      .sort((a, b) => files[a].position - files[b].position);
    await visitScattered(
      from,
      indices.map((index) => files[index].position),
      (nth) => lengthOf(indices[nth]),
      (bytes, at, nth) => {
        starts[indices[nth]] = bytes.toString('latin1', at, at + lengthOf(indices[nth]));
      },
    );
  }
  return starts;
}
