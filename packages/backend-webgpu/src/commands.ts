import type { DevicePlace } from '@tensorferry/core';
import { BufferUsage } from './flags.js';

export type Place = Pick<DevicePlace<GPUBuffer>, 'segment' | 'offset'>;

/** WebGPU's copies and bindings take whole words. */
export const WORD_BYTES = 4;
/** The most that a copy within one buffer sets aside at a time. */
export const SCRATCH_BYTES = 16 * 2 ** 20;

export function submit(device: GPUDevice, record: (encoder: GPUCommandEncoder) => void): void {
  const encoder = device.createCommandEncoder();
  record(encoder);
  device.queue.submit([encoder.finish()]);
}

export function copyBytes(device: GPUDevice, dst: Place, src: Place, nbytes: number): void {
  if (dst.segment !== src.segment) {
    submit(device, (encoder) =>
      encoder.copyBufferToBuffer(src.segment, src.offset, dst.segment, dst.offset, nbytes),
    );
    return;
  }
  withScratch(device, Math.min(nbytes, SCRATCH_BYTES), (scratch) => {
    for (let done = 0; done < nbytes; done += SCRATCH_BYTES) {
      const piece = Math.min(nbytes - done, SCRATCH_BYTES);
      copyBytes(device, scratch, { segment: src.segment, offset: src.offset + done }, piece);
      copyBytes(device, { segment: dst.segment, offset: dst.offset + done }, scratch, piece);
    }
  });
}

/** No command may both read and write one buffer, so such a copy goes by way of another. */
export function withScratch(device: GPUDevice, size: number, work: (scratch: Place) => void): void {
  const usage = BufferUsage.STORAGE | BufferUsage.COPY_SRC | BufferUsage.COPY_DST;
  const segment = device.createBuffer({ size, usage });
  try {
    work({ segment, offset: 0 });
  } finally {
    // The memory stays until the submitted work is done with it.
    segment.destroy();
  }
}
