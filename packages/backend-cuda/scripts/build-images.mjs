// Compiles the kernels ahead of time, so that users need only the driver.
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { runTool, whenStale } from '../../../scripts/native.mjs';
import { filesEndingIn, kernelFolder } from '../../gpu/scripts/build-addon.mjs';

// Machine code runs on later minor versions too, so one for each major version covers Turing to
// Blackwell. The driver compiles the PTX for anything newer.
const CAPABILITIES = [75, 80, 90, 100, 120];
const MANIFEST = 'cuda-images.json';
const IMAGE = /^cuda-.*\.fatbin/;

/** Never fails for want of a working nvcc: NVRTC can still compile the kernels on first use. */
export async function buildImages(buildFolder, nvcc = process.env.NVCC || 'nvcc') {
  await mkdir(buildFolder, { recursive: true });
  let files = [];
  try {
    const manifest = await compileUnits(buildFolder, nvcc);
    await whenStale(join(buildFolder, MANIFEST), { folders: [], settings: manifest }, (partial) =>
      writeFile(partial, JSON.stringify(manifest)),
    );
    files = Object.values(manifest.files);
  } catch (error) {
    const cause = error.code === 'ENOENT' ? `${nvcc} was not found` : error.message.trim();
    console.error(`The CUDA kernels are left for NVRTC to compile on first use: ${cause}`);
    await rm(join(buildFolder, MANIFEST), { force: true });
  }
  // Images of older source would take the wrong parameters.
  for (const name of await readdir(buildFolder)) {
    const isStale = IMAGE.test(name) && !files.some((file) => name.startsWith(file));
    if (isStale) await rm(join(buildFolder, name), { force: true });
  }
}

async function compileUnits(buildFolder, nvcc) {
  const toolkit = (await runTool(nvcc, ['--version'])).match(/release (\d+\.\d+)/)?.[1];
  const known = (await runTool(nvcc, ['--list-gpu-code'])).split(/\s+/);
  const capabilities = CAPABILITIES.filter((capability) => known.includes(`sm_${capability}`));
  if (!toolkit || capabilities.length === 0) throw new Error(`${nvcc} is too old`);
  const targets = [
    ...capabilities.map((capability) => `arch=compute_${capability},code=sm_${capability}`),
    `arch=compute_${capabilities.at(-1)},code=compute_${capabilities.at(-1)}`,
  ];
  const flags = ['-std=c++17', '--fatbin', '-Xfatbin=-compress-all'];
  flags.push(...targets.map((target) => `-gencode=${target}`));

  const compile = async (source) => {
    const unit = basename(source, '.cu');
    const file = `cuda-${unit}.fatbin`;
    const inputs = { folders: [kernelFolder], settings: [toolkit, flags] };
    await whenStale(join(buildFolder, file), inputs, (partial) =>
      runTool(nvcc, [...flags, source, '-o', partial]),
    );
    return [unit, file];
  };
  const compiling = (await filesEndingIn('.cu', kernelFolder)).map(compile);
  // After a failure, nothing may still be writing while the leftovers are removed.
  await Promise.allSettled(compiling);
  return {
    toolkit,
    architectures: capabilities.map((capability) => `sm_${capability}`),
    files: Object.fromEntries(await Promise.all(compiling)),
  };
}
