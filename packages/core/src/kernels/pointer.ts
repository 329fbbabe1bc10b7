import type { DevicePlace } from '../contract/backend.js';
import { checkIntact, type Region } from '../copy/region.js';
import { trackOf } from '../copy/span.js';
import { type DType, dtypeWidth } from '../dtype.js';
import type { Layout } from '../layout/layout.js';
import type { Memory } from '../memory/memory.js';
import type { Lane } from '../order/lane.js';
import type { Track } from '../order/timeline.js';

/**
 * What a pointer parameter is given. Loops launch on the same tensors again and again, so it keeps
 * the last region and place for as long as they are right, and such a launch leaves no garbage.
 */
export class Pointer {
  readonly index: number;
  readonly writes: boolean;
  /** Undefined for null, or for no elements. */
  region: Region | undefined = undefined;
  #width = 0;
  #place: DevicePlace | undefined = undefined;
  #track: Track | undefined = undefined;

  constructor(index: number, writes: boolean) {
    this.index = index;
    this.writes = writes;
  }

  set(memory: Memory, layout: Layout, dtype: DType): void {
    const last = this.region;
    if (last && last.memory === memory && last.layout === layout && last.dtype === dtype) return;
    this.region = layout.numel > 0 ? { memory, layout, dtype } : undefined;
    this.#width = dtypeWidth(dtype);
  }

  /**
   * For when the launch's turn has come, since a resize may move the bytes until then. A kernel may read
   * what it writes, and may write only part of it, so it heals no failed write.
   */
  locate(): DevicePlace | null {
    const { region } = this;
    this.#track = region && trackOf(region);
    if (!region) return null;
    checkIntact(region);
    const { device, segment, offset } = region.memory.place(region.layout.offset * this.#width);
    const last = this.#place;
    if (last && last.segment === segment && last.offset === offset && last.device === device)
      return last;
    this.#place = { device, segment, offset };
    return this.#place;
  }

  precede(lane: Lane): void {
    this.#track?.precede(lane, this.writes);
  }

  record(lane: Lane): void {
    this.#track?.record(lane, this.writes);
  }
}
