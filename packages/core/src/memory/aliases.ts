// Bytes can come back from outside under a second name: a ticket received twice, or our own export
// imported again. Calls on the two must still be ordered, so the newcomer looks here for the other.
import { firstNotBefore } from '../search.js';
import type { Memory } from './memory.js';

interface Extent {
  /** What `start` and `end` are measured in: a device's addresses, or one opaque segment. */
  readonly space: unknown;
  readonly start: number;
  readonly end: number;
}

/** Memory that is joined by overlaps. Its extent never shrinks. */
interface Cluster extends Extent {
  readonly members: Map<Memory, Extent & { notes: number }>;
}

/** All the memory that is known outside this thread. A space's clusters are sorted and disjoint. */
const spaces = new Map<unknown, Cluster[]>();

/** It stays the same while the memory is noted, since such memory is never resized. */
function extentOf(memory: Memory): Extent {
  const { pointer, nbytes, device } = memory;
  const space = pointer === undefined ? memory.place(0).segment : device;
  return { space, start: pointer ?? 0, end: (pointer ?? 0) + nbytes };
}

/** The clusters that an extent meets, and where in their list they start. */
function locate({ space, start, end }: Extent) {
  const all = spaces.get(space) ?? [];
  const first = firstNotBefore(all, (cluster) => cluster.end <= start);
  let past = first;
  while (all[past]?.start < end) past++;
  return { all, first, met: all.slice(first, past) };
}

export function noteAddresses(memory: Memory): void {
  if (memory.nbytes === 0) return;
  const extent = extentOf(memory);
  const { all, first, met } = locate(extent);
  const members: Cluster['members'] = met[0]?.members ?? new Map();
  for (const other of met.slice(1)) for (const member of other.members) members.set(...member);
  members.set(memory, { ...extent, notes: (members.get(memory)?.notes ?? 0) + 1 });
  const start = Math.min(extent.start, (met[0] ?? extent).start);
  const end = Math.max(extent.end, (met.at(-1) ?? extent).end);
  all.splice(first, met.length, { space: extent.space, start, end, members });
  spaces.set(extent.space, all);
}

export function forgetAddresses(memory: Memory): void {
  if (memory.nbytes === 0) return;
  const extent = extentOf(memory);
  const { all, first, met } = locate(extent);
  const entry = met[0]?.members.get(memory);
  if (!entry || --entry.notes > 0) return;
  met[0].members.delete(memory);
  if (met[0].members.size === 0) all.splice(first, 1);
  if (all.length === 0) spaces.delete(extent.space);
}

/** The memory that has some of its bytes, and all that may already be ordered with that. */
export function aliasesOf(memory: Memory): { aliases: Memory[]; neighbours: Memory[] } {
  const extent = extentOf(memory);
  const near = locate(extent).met.flatMap(({ members }) => [...members]);
  const overlapping = near.filter(([, { start, end }]) => start < extent.end && extent.start < end);
  return { aliases: overlapping.map(([alias]) => alias), neighbours: near.map(([each]) => each) };
}
