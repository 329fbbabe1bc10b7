// Builds the real kernel source for the CPU.
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildLibrary } from '../../../../scripts/native.mjs';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const kernels = path('../../kernels/');
const flags = [
  '-xc++',
  '-include',
  path('device.h'),
  '-fno-strict-aliasing',
  '-Wno-unknown-pragmas',
];

/** What `buildLibrary` needs to give a library the functions of emulator.h. */
export const emulatorFolders = [kernels, path('.')];
export const emulatorUnits = [
  ...readdirSync(kernels)
    .filter((file) => file.endsWith('.cu'))
    .map((file) => ({ source: kernels + file, flags })),
  { source: path('emulator.cc') },
];

/** Returns the path of the addon. */
export async function buildEmulator() {
  const output = path('../../build/test/emulator.node');
  const units = [...emulatorUnits, { source: path('addon.cc') }];
  await buildLibrary(output, { units, folders: emulatorFolders });
  return output;
}
