import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildLibrary, targetTriple } from '../../scripts/native.mjs';

const native = fileURLToPath(new URL('native', import.meta.url));

// native/copy.cc checks for these same features before it uses a build of the loops.
const AVX2 = ['-mavx2', '-mf16c', '-mfma'];
const AVX512 = [...AVX2, '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi'];
const instructionSets = (await targetTriple()).startsWith('x86_64')
  ? { avx512: [...AVX512, '-mprefer-vector-width=512'], avx2: AVX2, baseline: [] }
  : { baseline: [] };

const loops = Object.entries(instructionSets).map(([name, flags]) => ({
  name,
  source: join(native, 'loops/tiles.cc'),
  level: '-O3',
  flags: ['-fno-trapping-math', `-DINSTRUCTION_SET=${name}`, ...flags],
}));
// Without a PLT, a runtime that lacks a V8 function fails to load the addon, not to call it.
// V8's objects carry no type information, which UBSan would take for corruption.
const sources = readdirSync(native).filter((name) => name.endsWith('.cc'));
const rest = sources.map((name) => ({
  source: join(native, name),
  flags: ['-fno-plt', '-fno-sanitize=vptr'],
}));

await buildLibrary(fileURLToPath(new URL('build/cpu.node', import.meta.url)), {
  units: [...loops, ...rest],
  folders: [native],
});
