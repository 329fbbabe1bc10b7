// Bytes can come back from outside under a second name: a ticket received twice, or our own export
// imported again. Calls on the two must still be ordered, so the newcomer looks here for the other.
import type { Memory } from './memory.js';

interface Entry {
  /** What `start` and `end` are measured in: a device's addresses, or one opaque segment. */
  readonly space: unknown;
  readonly start: number;
  readonly end: number;
  notes: number;
}

/** All the memory that is known outside this thread. */
const entries = new Map<Memory, Entry>();

function entryFor(memory: Memory): Entry {
  const { pointer, nbytes, device } = memory;
  const space = pointer === undefined ? memory.place(0).segment : device;
  return { space, start: pointer ?? 0, end: (pointer ?? 0) + nbytes, notes: 0 };
}

export function noteAddresses(memory: Memory): void {
  const entry = entries.get(memory) ?? entryFor(memory);
  entry.notes++;
  entries.set(memory, entry);
}

export function forgetAddresses(memory: Memory): void {
  const entry = entries.get(memory);
  if (entry && --entry.notes === 0) entries.delete(memory);
}

export function aliasesOf(memory: Memory): Memory[] {
  const { space, start, end } = entryFor(memory);
  const found: Memory[] = [];
  entries.forEach((entry, other) => {
    if (entry.space === space && entry.start < end && start < entry.end) found.push(other);
  });
  return found;
}

export const notedMemory = (): Iterable<Memory> => entries.keys();
