import type { Contents } from './format.js';
import { badFile } from './messages.js';
import { isStored, type StoredTensor } from './stored.js';
import { leavesOf, mapLeaves, setOwn } from './tree.js';
import { forEachInTurns } from './turns.js';

/** Two paths can spell one name, as `a.b` does. The later ones get `#2`, `#3` and so on. */
export function contentsOfTree(root: unknown): Contents {
  const tensors = new Map<string, StoredTensor>();
  const uses = new Map<string, number>();
  for (const [name, tensor] of leavesOf(root, isStored, badFile)) {
    let unique = name;
    while (tensors.has(unique)) {
      const count = (uses.get(name) ?? 1) + 1;
      uses.set(name, count);
      unique = `${name}#${count}`;
    }
    tensors.set(unique, tensor);
  }
  return { tensors, metadata: {}, tree: { root } };
}

/** The file's own structure, with each tensor replaced by what has its name. */
export async function treeWith(
  { tensors, tree }: Contents,
  named: ReadonlyMap<string, unknown>,
): Promise<unknown> {
  if (!tree) {
    const record = {};
    await forEachInTurns(named, ([name, value]) => setOwn(record, name, value));
    return record;
  }
  const replacements = new Map<StoredTensor, unknown>();
  await forEachInTurns(tensors, ([name, stored]) => replacements.set(stored, named.get(name)));
  return mapLeaves(tree.root, isStored, (stored) => replacements.get(stored));
}
