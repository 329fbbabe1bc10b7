// Builds every package, and then the root package, which holds a copy of all that it needs.
import { existsSync } from 'node:fs';
import { constants, copyFile, readdir, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { bundle } from './bundle.mjs';
import { bundleDeclarations, emitDeclarations } from './declarations.mjs';
import { noticesFor } from './notices.mjs';
import { packageFolders, readManifest, root, runNode } from './workspace.mjs';

const INTERMEDIATE = /\.(o|stamp|partial)$/;

const nativeFolders = packageFolders.filter((folder) => existsSync(join(folder, 'build.mjs')));
for (const folder of nativeFolders) buildNative(folder);
emitDeclarations();
for (const folder of packageFolders) await buildPackage(folder);
await buildRoot();
await gatherNativeOutputs();

function buildNative(folder) {
  console.error(`Building the native code of ${basename(folder)}`);
  runNode(join(folder, 'build.mjs'));
}

async function buildPackage(folder) {
  const { bin, dependencies, peerDependencies } = readManifest(folder);
  const external = Object.keys({ ...dependencies, ...peerDependencies });
  const [base, dir] = [join(folder, 'src'), join(folder, 'dist')];
  const entries = [join(base, 'index.ts')];
  await bundle({ input: bin ? [...entries, join(base, 'bin.ts')] : entries, dir, external });
  await bundleDeclarations({ entries, dir, external });
}

async function buildRoot() {
  const entries = ['index', 'sim', 'plugin', 'conformance'].map((name) =>
    join(root, `src/${name}.ts`),
  );
  const dir = join(root, 'dist');
  const bundled = await bundle({ input: [...entries, join(root, 'packages/cli/src/bin.ts')], dir });
  await writeFile(join(dir, 'NOTICES.md'), noticesFor(bundled));
  await bundleDeclarations({ entries, dir });
}

/** Makes the files directly in build/ the same as those in the packages' own build folders. */
async function gatherNativeOutputs() {
  const build = join(root, 'build');
  // Removed and not overwritten, which would crash a process that has an addon loaded.
  for (const name of await outputsIn(build)) await rm(join(build, name));
  for (const own of nativeFolders.map((folder) => join(folder, 'build'))) {
    for (const name of await outputsIn(own)) {
      await copyFile(join(own, name), join(build, name), constants.COPYFILE_EXCL);
    }
  }
}

async function outputsIn(folder) {
  const files = (await readdir(folder, { withFileTypes: true })).filter((entry) => entry.isFile());
  return files.map(({ name }) => name).filter((name) => !INTERMEDIATE.test(name));
}
