import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  type DType,
  devices,
  FerryError,
  fromBuffer,
  memoryStats,
  registerBackend,
  type Tensor,
} from 'tensorferry';
import { simBackend } from 'tensorferry/sim';
import { afterEach, expect, onTestFinished } from 'vitest';

export const sim = simBackend({ memory: 256 * 2 ** 20 });
registerBackend(sim);
afterEach(() => expect(sim.hazards()).toEqual([]));

/** Every device here that holds data. */
export const DEVICES = devices()
  .map(String)
  .filter((name) => name !== 'meta');

/** An empty folder that goes when the test ends. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tensorferry-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return { folder, path: join(folder, 'a.safetensors'), list: () => readdirSync(folder).sort() };
}

export const allocated = () => DEVICES.map((device) => memoryStats(device).allocated);

export const sha256 = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

export const digests = (tensors: Iterable<[string, Tensor]>) =>
  Object.fromEntries(
    Array.from(tensors, ([name, tensor]) => [
      name,
      { dtype: tensor.dtype, shape: [...tensor.shape], sha256: sha256(tensor.toBytes()) },
    ]),
  );

/** A tensor with the same scrambled bits for the same seed, and only 0 and 1 if it is `bool`. */
export function noise(shape: number[], dtype: DType, { device = 'cpu', seed = 1 } = {}) {
  const widest = 16;
  const bytes = new Uint8Array(shape.reduce((a, b) => a * b, widest));
  for (let at = 0; at < bytes.length; at++) {
    bytes[at] = Math.imul(at + seed, 2654435761) >>> (dtype === 'bool' ? 31 : 24);
  }
  const count = bytes.length / widest;
  using flat = fromBuffer(bytes, { dtype });
  return flat.narrow(0, 0, count).view(shape).to({ device, copy: true });
}

/** A safetensors file put together without the code under test. */
export function rawFile(header: unknown, data: number | ArrayBufferView = 0) {
  const isText = typeof header === 'string' || Buffer.isBuffer(header);
  const json = Buffer.from(isText ? header : JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(json.length));
  const body = typeof data === 'number' ? Buffer.alloc(data) : Buffer.from(data.buffer);
  return Buffer.concat([length, json, body]);
}

export const entry = (dtype: unknown, shape: unknown, ...offsets: unknown[]) => ({
  dtype,
  shape,
  data_offsets: offsets,
});

export async function expectRefusal(call: Promise<unknown>, code: string, message: RegExp) {
  const error = await call.catch((reason) => reason);
  expect(error).toBeInstanceOf(FerryError);
  expect(error.message).toMatch(message);
  expect(error.code).toBe(code);
}
