import type { HostSpan } from '@tensorferry/core';
import { copyBytes, type Place } from './commands.js';
import { BufferUsage, MapMode } from './flags.js';
import type { Monitor } from './monitor.js';

const SMALLEST_BUFFER = 2 ** 12;
const MAX_SPARE_BYTES = 64 * 2 ** 20;
const IDLE_MILLISECONDS = 1000;

/** Reads through mappable buffers, which it keeps while reads keep coming. */
export class Reader {
  readonly #monitor: Monitor;
  /** Oldest first. */
  readonly #spares: GPUBuffer[] = [];
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(monitor: Monitor) {
    this.#monitor = monitor;
  }

  async read(dst: HostSpan, src: Place): Promise<void> {
    const monitor = this.#monitor;
    const { nbytes } = dst;
    const staging = this.#take(nbytes);
    try {
      monitor.transfer(staging, src.segment, () =>
        copyBytes(monitor.device, { segment: staging, offset: 0 }, src, nbytes),
      );
      await monitor.verify(staging);
      await monitor.use(staging, 'write', () => staging.mapAsync(MapMode.READ, 0, nbytes));
      monitor.check();
      dst.bytes().set(new Uint8Array(staging.getMappedRange(0, nbytes)));
      staging.unmap();
    } catch (error) {
      // A refused mapping says little, so the monitor's reason comes first.
      await monitor.verify(staging).finally(() => staging.destroy());
      throw error;
    }
    this.#keep(staging);
  }

  #take(nbytes: number): GPUBuffer {
    const rounded = Math.max(2 ** Math.ceil(Math.log2(nbytes)), SMALLEST_BUFFER);
    const size = Math.min(rounded, this.#monitor.device.limits.maxBufferSize);
    const index = this.#spares.findLastIndex((spare) => spare.size === size);
    if (index >= 0) return this.#spares.splice(index, 1)[0];
    return this.#monitor.createBuffer(size, BufferUsage.MAP_READ | BufferUsage.COPY_DST);
  }

  #keep(staging: GPUBuffer): void {
    this.#spares.push(staging);
    this.#shrinkTo(MAX_SPARE_BYTES);
    this.#idleTimer ??= setTimeout(() => this.#shrinkTo(0), IDLE_MILLISECONDS).unref();
    this.#idleTimer.refresh();
  }

  #shrinkTo(nbytes: number): void {
    let kept = this.#spares.reduce((sum, { size }) => sum + size, 0);
    while (kept > nbytes) {
      const [oldest] = this.#spares.splice(0, 1);
      kept -= oldest.size;
      oldest.destroy();
    }
  }
}
