// Core plans again for every new view, and choosing a launch takes longer than a small copy does.
import type { Launcher, StridedLaunch } from './launcher.js';

const SLOTS = 256;

interface Entry {
  readonly key: readonly number[];
  readonly launch: unknown;
}

const tables = new WeakMap<object, (Entry | undefined)[]>();

/** What `plan` last gave for this launcher and key, unless another key has taken its slot since. */
export function reusing<Stream>(
  launcher: Launcher<Stream>,
  key: readonly number[],
  plan: () => StridedLaunch<Stream>,
): StridedLaunch<Stream> {
  let table = tables.get(launcher);
  if (table === undefined) {
    table = new Array(SLOTS);
    tables.set(launcher, table);
  }
  let hash = 0;
  for (const part of key) hash = Math.imul((hash ^ part) + (hash >>> 15), 0x9e3779b1);
  const slot = Math.floor(((hash >>> 0) / 2 ** 32) * SLOTS);
  const entry = table[slot];
  if (entry?.key.length === key.length && entry.key.every((part, i) => part === key[i])) {
    return entry.launch as StridedLaunch<Stream>;
  }
  const launch = plan();
  table[slot] = { key, launch };
  return launch;
}
