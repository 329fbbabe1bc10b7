import { randomFillSync } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cpuBackend } from '@tensorferry/backend-cpu';
import { onTestFinished, vi } from 'vitest';

export const MiB = 2 ** 20;
export const host = cpuBackend.createHost();

export function hostWith(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  try {
    return cpuBackend.createHost();
  } finally {
    vi.unstubAllEnvs();
  }
}

/** Host memory that lasts until the end of the test. */
export function allocate(nbytes) {
  const segment = host.memory.allocate(nbytes);
  onTestFinished(() => host.memory.free(segment));
  return { address: segment.address, bytes: host.memory.view(segment.address, nbytes) };
}

export function allocateRandom(nbytes) {
  const memory = allocate(nbytes);
  randomFillSync(memory.bytes);
  return memory;
}

/** Much quicker than `toEqual` on large arrays, and its failures are short. */
export function firstDifference(a, b) {
  return Buffer.compare(a, b) === 0 ? undefined : a.findIndex((byte, i) => byte !== b[i]);
}

export const usedBytes = () => host.memory.info().total - host.memory.info().free;

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tensorferry-cpu-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}
