import { deviceAsync, registerBackend } from 'tensorferry';
import { test } from 'vitest';
import { create } from 'webgpu';
import { webgpuBackend } from '../src/index.js';

export const MiB = 2 ** 20;
export const gpu = create([]);

const hasAdapter = (await gpu.requestAdapter()) !== null;
const NO_ADAPTER = 'WebGPU has no adapter here; docs/webgpu.md shows how to install a software one';

export const adapterTest = (name, body) =>
  test(name, (context) => (hasAdapter ? body() : context.skip(NO_ADAPTER)));

let registered = 0;

/** A backend of its own on a user's device. `adapt` may replace the device's methods first. */
export async function ownDevice(adapt = (_gpuDevice) => {}) {
  const gpuDevice = await (await gpu.requestAdapter()).requestDevice();
  adapt(gpuDevice);
  const backend = webgpuBackend({ device: gpuDevice, gpu, type: `own${registered++}` });
  registerBackend(backend);
  return { gpuDevice, backend, device: await deviceAsync(backend.type) };
}

/** Seeded bytes. */
export function noise(nbytes, seed = 1) {
  const words = new Uint32Array(Math.ceil(nbytes / 4));
  for (let at = 0, state = Math.imul(seed, 0x9e3779b9); at < words.length; at++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    words[at] = state;
  }
  return new Uint8Array(words.buffer, 0, nbytes);
}

/** The index of the first byte that differs, or -1. A diff of millions would take minutes. */
export const firstDifference = (actual, expected) =>
  Buffer.compare(actual, expected) === 0
    ? -1
    : expected.findIndex((byte, at) => byte !== actual[at]);
