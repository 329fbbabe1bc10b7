// Hugging Face's index of a sharded model: JSON whose `weight_map` names each tensor's file.
import { posix } from 'node:path';
import { MAX_HEADER_BYTES } from '../format.js';
import { jsonMembers, parseJson } from '../json-members.js';
import { badFile, quote } from '../messages.js';
import type { Source } from '../source.js';

export const INDEX_SUFFIX = '.index.json';
export const SHARD_NAME = /-\d{5,}-of-\d{5,}\.\w+$/;

const MEND = 'mend the index, or download it again';

/** From a tensor's name to the path of its shard, within the index's folder. */
export type WeightMap = ReadonlyMap<string, string>;

export async function readIndex(source: Source): Promise<WeightMap> {
  if (source.size > MAX_HEADER_BYTES) {
    throw badFile(`this JSON has ${source.size} bytes; an index's limit is ${MAX_HEADER_BYTES}`);
  }
  const text = new TextDecoder().decode(await source.read(0, source.size));
  const weights = new Map(jsonMembers(text, 'the index', MEND)).get('weight_map');
  if (weights === undefined) {
    const problem = 'this JSON has no "weight_map", so it is not the index of a sharded model';
    throw badFile(problem, "give the model's folder or its tensor file");
  }
  const shards = new Map<string, string>();
  for (const [name, value] of jsonMembers(weights, 'the weight_map', MEND)) {
    const shard = value.startsWith('"') ? parseJson(value, 'the weight_map', MEND) : undefined;
    if (typeof shard !== 'string') {
      throw badFile(`the weight_map has ${quote(value)} for ${quote(name)}, not a file name`, MEND);
    }
    shards.set(name, checkInside(shard));
  }
  return shards;
}

/**
 * Only the name is checked: a symlink may lead anywhere, as those of Hugging Face's cache do. Node's
 * errors repeat a path as it is, so it must have nothing that could steer a terminal.
 */
function checkInside(shard: string): string {
  const parts = shard.split(/[/\\]/);
  if (parts[0] === '' || parts.includes('..') || /[\p{Cc}\p{Bidi_Control}]/u.test(shard)) {
    throw badFile(`the shard ${quote(shard)} is not a file inside the index's folder`, MEND);
  }
  return posix.normalize(shard);
}

export function indexText(shards: WeightMap, totalBytes: number): string {
  // Joined by hand, since an object would move names such as "0" to the front.
  const lines = Array.from(
    shards,
    (pair) => `\n    ${pair.map((text) => JSON.stringify(text)).join(': ')}`,
  );
  const metadata = `"metadata": {\n    "total_size": ${totalBytes}\n  }`;
  return `{\n  ${metadata},\n  "weight_map": {${lines.join()}\n  }\n}\n`;
}
