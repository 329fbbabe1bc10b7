import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { buildLibrary } from '../../../scripts/native.mjs';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const ADDON = path('../../../build/test/dlpack-probe.node');

export const loadProbe = () => createRequire(import.meta.url)(ADDON);

export async function buildProbe() {
  await buildLibrary(ADDON, {
    units: [{ source: path('probe.cc'), flags: ['-O0'] }],
    folders: [path('.'), path('../../../packages/backend-cpu/native')],
  });
  return loadProbe();
}
