import type { Contents, Metadata } from '../format.js';
import { badFile, quote, within } from '../messages.js';
import type { StoredTensor } from '../stored.js';
import type { WeightMap } from './index-file.js';

/** Enough to hide a network disk's delay. */
const CONCURRENT_READS = 8;

/** The index decides: a tensor that it leaves out is not loaded, even if a shard has it. */
export async function readShards(
  weights: WeightMap,
  readShard: (name: string) => Promise<Contents>,
): Promise<Contents> {
  const names = [...new Set(weights.values())];
  const shards = new Map<string, Contents>();
  for (let first = 0; first < names.length; first += CONCURRENT_READS) {
    const group = names.slice(first, first + CONCURRENT_READS);
    // All must end before a failure is thrown, or a file could be opened after the rest were closed.
    for (const [index, result] of (await Promise.allSettled(group.map(readShard))).entries()) {
      if (result.status === 'rejected') throw within(`shard ${quote(group[index])}`, result.reason);
      shards.set(group[index], result.value);
    }
  }
  const tensors = new Map<string, StoredTensor>();
  for (const [name, shard] of weights) {
    const tensor = shards.get(shard)?.tensors.get(name);
    if (!tensor) {
      const problem = `the index puts tensor ${quote(name)} in ${quote(shard)}, which lacks it`;
      throw badFile(problem, 'mend the index, or download the model again');
    }
    tensors.set(name, tensor);
  }
  const metadata: Metadata = Object.fromEntries(
    [...shards.values()].flatMap((shard) => Object.entries(shard.metadata)),
  );
  return { tensors, metadata };
}
