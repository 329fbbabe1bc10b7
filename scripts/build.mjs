// Builds every package, and then the root package, which holds a copy of all that it needs.
// Nothing is printed to stdout, which `npm pack --json` owns.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { bundle } from './bundle.mjs';
import { copyDeclarations, emitDeclarations } from './declarations.mjs';
import { packageFolders, readManifest, root } from './workspace.mjs';

const INTERMEDIATE = /\.(o|stamp|partial)$/;

for (const folder of packageFolders) await buildNative(folder);
emitDeclarations();
for (const folder of packageFolders) await buildPackage(folder);
await buildRoot();

async function buildNative(folder) {
  const script = join(folder, 'build.mjs');
  if (!existsSync(script)) return;
  console.error(`Building the native code of ${basename(folder)}`);
  execFileSync(process.execPath, [script], { stdio: ['ignore', process.stderr, process.stderr] });
  await shareWithRoot(join(folder, 'build'));
}

async function shareWithRoot(outputs) {
  await mkdir(join(root, 'build'), { recursive: true });
  for (const entry of await readdir(outputs, { withFileTypes: true })) {
    if (!entry.isFile() || INTERMEDIATE.test(entry.name)) continue;
    // Renamed into place, since writing over an addon would crash a process that has it loaded.
    const copy = join(root, 'build', entry.name);
    await copyFile(join(outputs, entry.name), `${copy}.partial`);
    await rename(`${copy}.partial`, copy);
  }
}

async function buildPackage(folder) {
  const { bin, dependencies, peerDependencies } = readManifest(folder);
  const external = Object.keys({ ...dependencies, ...peerDependencies });
  const [base, dir] = [join(folder, 'src'), join(folder, 'dist')];
  const entries = [join(base, 'index.ts')];
  await bundle({ input: bin ? [...entries, join(base, 'bin.ts')] : entries, dir, external });
  copyDeclarations({ entries, base, dir, external });
}

async function buildRoot() {
  const entries = ['index', 'sim', 'plugin'].map((name) => join(root, `src/${name}.ts`));
  const dir = join(root, 'dist');
  await bundle({ input: [...entries, join(root, 'packages/cli/src/bin.ts')], dir });
  copyDeclarations({ entries, base: root, dir: join(dir, 'types'), external: [] });
}
