// The part of a GPU backend's build that every vendor shares.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildLibrary, whenStale } from '../../../scripts/native.mjs';

const nativeFolder = fileURLToPath(new URL('../native', import.meta.url));
const preludeFolder = fileURLToPath(new URL('../prelude', import.meta.url));
export const kernelFolder = fileURLToPath(new URL('../kernels', import.meta.url));

export async function filesEndingIn(extension, folder) {
  const names = (await readdir(folder)).filter((name) => name.endsWith(extension));
  return names.sort().map((name) => join(folder, name));
}

/**
 * Writes `TYPE.node`, and `TYPE-source.json` for the run-time compiler, to `buildFolder`.
 * `vendorFolder` holds the vendor's vendor.h.
 */
export async function buildAddon({ type, vendorFolder, buildFolder }) {
  const sources = await filesEndingIn('.cc', nativeFolder);
  await Promise.all([
    buildLibrary(join(buildFolder, `${type}.node`), {
      units: sources.map((source) => ({ source })),
      folders: [nativeFolder, vendorFolder],
    }),
    packKernelSource(join(buildFolder, `${type}-source.json`)),
  ]);
}

async function packKernelSource(output) {
  const read = async (extension, folder, keyOf) => {
    const files = await filesEndingIn(extension, folder);
    const entries = files.map(async (file) => [keyOf(file), await readFile(file, 'utf8')]);
    return Object.fromEntries(await Promise.all(entries));
  };
  const source = {
    units: await read('.cu', kernelFolder, (file) => basename(file, '.cu')),
    headers: await read('.cuh', kernelFolder, basename),
    prelude: await read('.cuh', preludeFolder, basename),
  };
  await whenStale(output, { folders: [], settings: source }, (partial) =>
    writeFile(partial, JSON.stringify(source)),
  );
}
