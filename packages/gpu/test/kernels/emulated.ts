// Runs planned copies on the emulator, in buffers that show any stray access.
import { createCipheriv } from 'node:crypto';
import { createRequire } from 'node:module';
import { parameters, planScaled, planStrided } from '../../src/kernels/index.js';
import { buildEmulator } from './build.mjs';

const addon = createRequire(import.meta.url)(await buildEmulator());

const GUARD_BYTES = 64;
const WORD_BYTES = 4;

export const widthOf = (dtype) => (dtype === 'bool' ? 8 : Number(/\d+/.exec(dtype)[0])) / 8;

/** Fills a buffer with seeded bytes, and returns them. */
export function noise(buffer, seed, mask = undefined) {
  const cipher = createCipheriv('aes-128-ctr', Buffer.alloc(16, seed), Buffer.alloc(16));
  const bytes = new Uint8Array(buffer);
  bytes.set(cipher.update(bytes));
  if (mask) for (let i = 0; i < bytes.length; i++) bytes[i] &= mask;
  return bytes;
}

/** A device whose `launches` lists what it was asked to run. */
export function emulatedDevice({ multiprocessors = 1, run = true } = {}) {
  const launches = [];
  const kernel = (name) => (_stream, blocks, threads) => {
    launches.push({ name, blocks });
    if (run) addon.launch(name, blocks, threads, parameters);
  };
  return { multiprocessors, kernel, launches };
}

export function makePlan(shape, dstStrides, srcStrides, dstDType, srcDType = dstDType) {
  const [dstWidth, srcWidth] = [widthOf(dstDType), widthOf(srcDType)];
  const count = shape.reduce((a, b) => a * b);
  return { shape, dstStrides, srcStrides, dstDType, srcDType, dstWidth, srcWidth, count };
}

/**
 * Memory for one side of a plan, with guard bytes around its span. The element whose indices are
 * all zero is `offset` bytes in, and the lowest is `phase` elements past an aligned address.
 */
export function allocate(shape, strides, width, phase = 0) {
  const reach = (pick) =>
    shape.reduce((sum, n, i) => sum + pick(0, (n - 1) * strides[i]), 0) * width;
  const span = reach(Math.max) - reach(Math.min) + width;
  const buffer = new ArrayBuffer(span + 3 * GUARD_BYTES + phase * width);
  const start = GUARD_BYTES + (-addon.addressOf(buffer) & (GUARD_BYTES - 1)) + phase * width;
  const offset = start - reach(Math.min);
  return { buffer, start, span, offset, address: addon.addressOf(buffer) + offset };
}

/** Throws if a kernel makes a misaligned access or reads a word that has no byte of the source. */
export function runCopy(plan, dst, src, options = {}) {
  const { device = emulatedDevice(), maxSpan, factors } = options;
  const { planner = factors ? planScaled : planStrided } = options;
  const base = addon.addressOf(src.buffer);
  const [begin, end] = [src.start, src.start + src.span].map((at) => (base + at) / WORD_BYTES);
  const words = [Math.floor(begin), Math.ceil(end)].map((word) => word * WORD_BYTES);
  addon.fence(base, base + src.buffer.byteLength, ...words);
  try {
    const launch = planner(device, plan, maxSpan);
    launch(dst.address, src.address, 0, factors);
  } finally {
    addon.fence(0, 0, 0, 0);
  }
  return device.launches;
}
