import { type Footprint, keyOf, overlaps } from './footprint.js';
import type { SimCall } from './options.js';
import type { SimStream } from './scheduler.js';

export interface Access {
  readonly call: SimCall;
  readonly stream: SimStream;
  /** Which step of the stream makes it, counting from 1. */
  readonly tick: number;
  readonly writes: boolean;
  readonly footprint: Footprint;
}

/** One stream's accesses, oldest first. */
interface Lane {
  accesses: Access[];
  compactAt: number;
}

const MIN_COMPACT_LENGTH = 32;

/** The accesses to one piece of memory that later ones could still race with. */
export class AccessLog {
  readonly #lanes = new Map<SimStream, Lane>();

  add(access: Access): void {
    const lane = this.#lanes.get(access.stream);
    if (!lane) {
      this.#lanes.set(access.stream, { accesses: [access], compactAt: MIN_COMPACT_LENGTH });
    } else if (lane.accesses.push(access) >= lane.compactAt) {
      lane.accesses = stillRelevant(lane.accesses);
      lane.compactAt = Math.max(MIN_COMPACT_LENGTH, 2 * lane.accesses.length);
    }
  }

  /**
   * For each stream, its latest access that clashes with reading or writing `footprint` and is not
   * among its first `complete(stream)` steps. Ordered accesses are never looked at.
   */
  conflicts(
    footprint: Footprint,
    writes: boolean,
    complete: (stream: SimStream) => number,
  ): Access[] {
    const found = [];
    for (const [stream, { accesses }] of this.#lanes) {
      const horizon = complete(stream);
      for (let i = accesses.length - 1; i >= 0 && accesses[i].tick > horizon; i--) {
        if ((writes || accesses[i].writes) && overlaps(footprint, accesses[i].footprint)) {
          found.push(accesses[i]);
          break;
        }
      }
    }
    return found;
  }

  /** The accesses to `footprint` that the host has not seen complete, one for each stream. */
  pending(footprint: Footprint): Access[] {
    return this.conflicts(footprint, true, (stream) => stream.seen);
  }
}

/** Whatever races with an access also races with its later repeat, so one of them is enough. */
function stillRelevant(accesses: readonly Access[]): Access[] {
  const latest = new Map<string, Access>();
  for (const access of accesses) {
    if (access.tick > access.stream.seen) {
      latest.set(`${access.writes} ${keyOf(access.footprint)}`, access);
    }
  }
  return [...latest.values()].sort((a, b) => a.tick - b.tick);
}

export function describeAccess({ call, stream, tick, writes, footprint }: Access): string {
  const verb = writes ? 'writes' : 'reads';
  return `${call} (step ${tick} on ${stream.name}) ${verb} ${describeBytes(footprint)}`;
}

export function describeBytes({ start, end, pattern }: Footprint): string {
  return `${pattern ? 'within ' : ''}bytes [${start}, ${end})`;
}
