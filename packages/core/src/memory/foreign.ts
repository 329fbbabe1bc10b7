import type { DevicePlace } from '../contract/backend.js';
import type { Pending } from '../contract/host.js';
import type { Hold } from '../contract/sharing.js';
import { translating } from '../errors.js';
import { Timeline } from '../order/timeline.js';
import { host } from '../runtime/container.js';
import { CPU, type Device } from '../runtime/device.js';
import { aliasesOf, forgetAddresses, noteAddresses } from './aliases.js';
import { withCount } from './holds.js';
import { after, endOfWork } from './idle.js';
import { type Exposure, Memory } from './memory.js';
import type { Pool } from './pool.js';
import { COLLECTION_FLOOR, reclaim } from './reclaim.js';

export interface ForeignBytes {
  readonly device: Device;
  readonly nbytes: number;
  /** Of the first byte. A device without addresses has only a segment, and the host no segment. */
  readonly address: number | undefined;
  readonly segment?: unknown;
  readonly readOnly?: boolean;
  /** The pinned pool that the bytes would belong to, were they this thread's. */
  readonly pool?: Pool | undefined;
  /** It is taken over. */
  readonly hold?: Hold;
  /** The hold is on another thread's count: see Note [Outside holders]. */
  readonly counted?: boolean;
  readonly release?: (() => void) | undefined;
}

/**
 * The bytes that foreign memory holds, now and after the last forced collection. Were the second to
 * fall with each disposal, a large tensor imported again and again would force one every time.
 */
let heldBytes = 0;
let heldAtCollection = 0;

/** Bytes that another thread, library or process owns. They go back once our work on them is done. */
export class ForeignMemory extends Memory {
  readonly #bytes: ForeignBytes;
  #timeline: Timeline | undefined;

  constructor(bytes: ForeignBytes) {
    const { device, nbytes, address, segment } = bytes;
    super(device, nbytes, bytes.pool);
    this.#bytes = bytes;
    this.address = this.low = address ?? 0;
    this.identity = address === undefined ? segment : device;
    if (device !== CPU) this.#timeline = new Timeline();
    collectIfDoubled();
    heldBytes += nbytes;
    const { aliases, neighbours } = aliasesOf(this);
    for (const alias of aliases) this.#orderWith(alias, neighbours);
    this.high = this.low + Math.max(nbytes, 1);
    noteAddresses(this);
  }

  override get timeline(): Timeline | undefined {
    return this.#timeline;
  }

  override get pointer(): number | undefined {
    return this.#bytes.address;
  }

  override get readOnly(): boolean {
    return this.#bytes.readOnly ?? false;
  }

  override get borrowed(): boolean {
    return true;
  }

  override get needsRelease(): boolean {
    return true;
  }

  override get joinedCount(): Hold | undefined {
    return this.#bytes.counted ? this.#bytes.hold : undefined;
  }

  override place(offset: number): DevicePlace {
    return { device: this.device.index, segment: this.#bytes.segment, offset };
  }

  override anchors(): Hold[] {
    const { hold } = this.#bytes;
    return hold === undefined ? [] : [host().sharing.duplicate(hold)];
  }

  protected override exposeBytes(offset: number, nbytes: number): Exposure {
    const expose = (hold: Hold) => host().sharing.expose(hold, this.address + offset, nbytes);
    return { buffer: translating('data', () => withCount(this, expose)), byteOffset: 0 };
  }

  protected override free(): void {
    const { hold, release, nbytes } = this.#bytes;
    after(this.#endOfWork(), () => {
      heldBytes -= nbytes;
      forgetAddresses(this);
      if (hold !== undefined) host().sharing.letGo(hold);
      // User code never runs from the middle of a call.
      if (release) queueMicrotask(release);
    });
  }

  #endOfWork(): Pending | undefined {
    try {
      return endOfWork(this);
    } catch {
      // With no event to be had, the streams themselves are waited for.
      const wait = () => this.#timeline?.finish();
      return { wait, promise: async () => wait() };
    }
  }

  /** Takes on the identity, addresses and timeline of other memory that has some of its bytes. */
  #orderWith(alias: Memory, neighbours: readonly Memory[]): void {
    this.identity = alias.identity;
    const distance = (this.pointer ?? 0) - (alias.pointer ?? 0);
    this.address = alias.address + distance;
    this.low = alias.low + distance;
    const [ours, theirs] = [this.#timeline, alias.timeline];
    if (!ours || !theirs || ours === theirs) return;
    theirs.include(ours);
    this.#timeline = theirs;
    // It may join two that had no bytes in common.
    for (const other of neighbours) {
      if (other instanceof ForeignMemory && other.#timeline === ours) other.#timeline = theirs;
    }
  }
}

/** A thread that only receives allocates nothing, so no pool of its own would force a collection. */
function collectIfDoubled(): void {
  if (heldBytes <= Math.max(COLLECTION_FLOOR, 2 * heldAtCollection)) return;
  reclaim();
  heldAtCollection = heldBytes;
}
