// How the build copes with whatever nvcc it finds.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { buildImages } from '../scripts/build-images.mjs';
import { scratchFolder } from './scratch.js';

/** Writes its arguments where the image should go. */
function fakeNvcc({
  release = '12.8',
  codes = 'sm_75 sm_80 sm_90 sm_100 sm_120',
  status = 0,
} = {}) {
  const path = join(scratchFolder(), 'nvcc');
  const script = `#!/bin/sh
case $1 in
  --version) echo 'Cuda compilation tools, release ${release}, V${release}.0' ;;
  --list-gpu-code) echo ${codes} ;;
  *) for output; do :; done; echo "$@" > "$output"; exit ${status} ;;
esac`;
  writeFileSync(path, script, { mode: 0o755 });
  return path;
}

afterEach(() => vi.restoreAllMocks());

test('an older nvcc builds the architectures that it knows, and PTX for the last', async () => {
  const folder = scratchFolder();
  await buildImages(folder, fakeNvcc({ release: '11.4', codes: 'sm_70 sm_75 sm_80 sm_86' }));
  const manifest = JSON.parse(readFileSync(join(folder, 'cuda-images.json'), 'utf8'));
  expect(manifest).toMatchObject({ toolkit: '11.4', architectures: ['sm_75', 'sm_80'] });
  const codes = readFileSync(join(folder, manifest.files.fill), 'utf8').match(/(?<=,code=)\w+/g);
  expect(codes).toEqual(['sm_75', 'sm_80', 'compute_80']);
});

test.each([
  ['is missing', () => join(scratchFolder(), 'absent'), /absent was not found/],
  ['is too old', () => fakeNvcc({ codes: 'sm_60' }), /is too old/],
  ['fails', () => fakeNvcc({ release: '12.9', status: 1 }), /Command failed/],
])('if nvcc %s, the build says so and leaves no older image', async (_, makeNvcc, reason) => {
  const folder = scratchFolder();
  await buildImages(folder, fakeNvcc());
  const warn = vi.spyOn(console, 'error').mockImplementation(() => {});
  await buildImages(folder, makeNvcc());
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringMatching(reason));
  expect(readdirSync(folder).filter((name) => !name.endsWith('.stamp'))).toEqual([]);
});
