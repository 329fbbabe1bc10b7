// An operation is ordered only against those whose span of bytes meets its own.
import { dtypeWidth } from '../dtype.js';
import type { Memory } from '../memory/memory.js';
import { roundUp } from '../memory/pool.js';
import type { DeviceResource } from '../order/call.js';
import type { Track } from '../order/timeline.js';
import type { Device } from '../runtime/device.js';
import type { Region } from './region.js';

/** From a region's first byte to its last, and any around them that a write to it reads back. */
class Span implements DeviceResource {
  readonly device: Device;
  readonly identity: unknown;
  low: number;
  high: number;
  readonly #memory: Memory;

  constructor({ memory, layout, dtype }: Region) {
    const width = dtypeWidth(dtype);
    const unit = memory.device.driver?.limits.alignment ?? 1;
    const start = layout.start * width;
    this.#memory = memory;
    this.device = memory.device;
    this.identity = memory.identity;
    this.low = memory.low + start - (start % unit);
    this.high = memory.low + roundUp(layout.end * width, unit);
  }

  /** Grows to cover another of the same memory, unless there is a gap between them. */
  absorb({ low, high }: Span): boolean {
    if (high < this.low || this.high < low) return false;
    this.low = Math.min(this.low, low);
    this.high = Math.max(this.high, high);
    return true;
  }

  hold(): void {
    this.#memory.hold();
  }

  release(): void {
    this.#memory.release();
  }
}

const isWhole = ({ memory, layout, dtype }: Region): boolean =>
  layout.start === 0 && layout.end * dtypeWidth(dtype) === memory.nbytes;

/** What an operation on the region claims. One with no bytes is ordered as if it had them all. */
export const spanOf = (region: Region): DeviceResource =>
  region.layout.numel === 0 || isWhole(region) ? region.memory : new Span(region);

/** What a batch claims. Rows or columns of one tensor become one span, and not a queue each. */
export function spansOf(regions: readonly Region[]): DeviceResource[] {
  const latest = new Map<Memory, Span>();
  const spans: DeviceResource[] = [];
  for (const region of regions) {
    const span = spanOf(region);
    if (span instanceof Span) {
      if (latest.get(region.memory)?.absorb(span)) continue;
      latest.set(region.memory, span);
    }
    spans.push(span);
  }
  return spans;
}

/** For an operation whose turn has come. */
export function trackOf(region: Region): Track | undefined {
  const { timeline } = region.memory;
  const span = region.fresh || spanOf(region);
  return span instanceof Span ? timeline?.part(span.low, span.high) : timeline;
}
