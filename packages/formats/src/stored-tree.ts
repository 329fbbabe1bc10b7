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

/** The file's own structure, if it has one. `replacements` are in the order of its tensors. */
export async function treeWith(
  { tensors, tree }: Contents,
  replacements: readonly unknown[],
): Promise<Contents['tree']> {
  if (!tree) return undefined;
  const byStored = new Map<StoredTensor, unknown>();
  await forEachInTurns(tensors.values(), (stored, at) => byStored.set(stored, replacements[at]));
  return { root: mapLeaves(tree.root, isStored, (stored) => byStored.get(stored)) };
}

/** What stands for the tree of a file that has none. */
export function recordOf(names: readonly string[], values: readonly unknown[]): object {
  const record = {};
  for (const [index, name] of names.entries()) setOwn(record, name, values[index]);
  return record;
}
