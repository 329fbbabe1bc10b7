import type { BackendDescription, HostSpan } from '@tensorferry/core';
import { copyBytes, type Place, submit, WORD_BYTES } from './commands.js';
import { BufferUsage } from './flags.js';
import { Kernels } from './kernels.js';
import { Monitor } from './monitor.js';
import { Reader } from './reader.js';

const TENSOR_USAGE = BufferUsage.STORAGE | BufferUsage.COPY_SRC | BufferUsage.COPY_DST;

const monitors = new WeakMap<object, Monitor>();

/** The monitor of a segment's device, if the segment is one of this package's buffers. */
export const monitorOf = (segment: unknown): Monitor | undefined => monitors.get(segment as object);

/** The work on one `GPUDevice`. Each call submits its own, so users' commands fall in call order. */
export class Session {
  readonly device: GPUDevice;
  readonly monitor: Monitor;
  readonly kernels: Kernels;
  readonly reader: Reader;

  constructor(device: GPUDevice) {
    this.device = device;
    this.monitor = new Monitor(device);
    this.kernels = new Kernels(this.monitor);
    this.reader = new Reader(this.monitor);
  }

  /** Cannot know yet whether there was room; see Note [Late failures]. */
  allocate(nbytes: number): GPUBuffer {
    const buffer = this.monitor.createBuffer(nbytes, TENSOR_USAGE);
    monitors.set(buffer, this.monitor);
    return buffer;
  }

  async allocateAsync(nbytes: number): Promise<GPUBuffer> {
    const buffer = this.allocate(nbytes);
    try {
      await this.monitor.verify(buffer);
      return buffer;
    } catch (error) {
      buffer.destroy();
      throw error;
    }
  }

  write({ segment, offset }: Place, src: HostSpan): void {
    const { queue } = this.device;
    this.monitor.use(segment, 'write', () => {
      queue.writeBuffer(segment, offset, src.bytes());
      // Starts the transfer, and lets Dawn reuse the staging memory of those that are done.
      queue.submit([]);
    });
  }

  copy(dst: Place, src: Place, nbytes: number): void {
    this.monitor.transfer(dst.segment, src.segment, () => copyBytes(this.device, dst, src, nbytes));
  }

  /** WebGPU itself fills only whole words with zeros. Core turns the rest into strided copies. */
  fill({ segment, offset }: Place, pattern: Uint8Array, nbytes: number): boolean {
    if (pattern.some(Boolean) || offset % WORD_BYTES || nbytes % WORD_BYTES) return false;
    this.monitor.use(segment, 'write', () =>
      submit(this.device, (encoder) => encoder.clearBuffer(segment, offset, nbytes)),
    );
    return true;
  }

  describe(): BackendDescription {
    const { adapterInfo, limits } = this.device;
    const { device, description, isFallbackAdapter } = adapterInfo;
    return {
      devices: [[device, description].filter(Boolean).join(', ') || 'an unnamed adapter'],
      notes: [
        `a tensor holds up to ${Math.floor(limits.maxBufferSize / 2 ** 20)} MiB`,
        ...(isFallbackAdapter ? ['this adapter is software: the cpu device is faster'] : []),
      ],
    };
  }
}
