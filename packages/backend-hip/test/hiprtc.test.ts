// The real hipRTC, driven by the backend. The forwarder says which GPU there is.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesEndingIn, kernelFolder } from '../../gpu/scripts/build-addon.mjs';
import { hipMachine, kernelNote } from './machine.js';
import { needLibrary } from './rocm.js';

const withHiprtc = (architecture, library) =>
  hipMachine({ FORWARDER_ARCHITECTURE: architecture, TENSORFERRY_HIPRTC_LIBRARY: library });

async function kernelsInSource() {
  const units = await filesEndingIn('.cu', kernelFolder);
  const args = ['-E', '-xc++', '-DKERNEL(name,...)=kernel=name', ...units];
  return execFileSync(process.env.CXX ?? 'c++', args, { encoding: 'utf8' }).match(
    /(?<=kernel=)\w+/g,
  );
}

/** A field of every kernel in the MessagePack metadata. Numbers under 128 are one byte. */
const fieldIn = (code, key) =>
  Array.from(code.matchAll(new RegExp(`\\.${key}(.)`, 'gs')), ([, byte]) => byte.charCodeAt(0));

test.for([
  ['gfx90a', 64],
  ['gfx942', 64],
  ['gfx1100', 32],
])(
  'compiles every kernel for %s, with wavefronts of %i',
  async ([architecture, width], { skip }) => {
    const { backend, folder } = withHiprtc(architecture, needLibrary('libhiprtc', skip));
    await backend.prepare(0);
    const cache = join(folder, 'tensorferry/kernels');
    expect(kernelNote(backend)).toBe(
      `Kernels for ${architecture}: compiled on first use by hipRTC and cached in ${cache}`,
    );
    const code = readdirSync(cache)
      .map((name) => readFileSync(join(cache, name), 'latin1'))
      .join('');
    const kernels = await kernelsInSource();
    expect(kernels.filter((name) => !code.includes(`\0${name}.kd\0`))).toEqual([]);
    expect(code).toContain(`amdgcn-amd-amdhsa--${architecture}`);
    expect(fieldIn(code, 'wavefront_size')).toEqual(kernels.map(() => width));
    // More private memory would mean that each thread copies the parameters, or spills a lot.
    expect(Math.max(...fieldIn(code, 'private_segment_fixed_size'))).toBeLessThan(128);
  },
);

test('is not given an architecture that would crash it', async ({ skip }) => {
  const { backend } = withHiprtc('gfx9999', needLibrary('libhiprtc', skip));
  await backend.prepare(0);
  expect(kernelNote(backend)).toMatch(
    /^No kernels for gfx9999, .* slow path: hipRTC \(.*\) does not know this GPU\. Install/,
  );
});
