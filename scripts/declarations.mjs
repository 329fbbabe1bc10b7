// Emits the type declarations once, and bundles for each package those that its entries expose.
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, relative } from 'node:path';
import { build } from 'rolldown';
import { dts } from 'rolldown-plugin-dts';
import { packageFolders, readManifest, root, runNode } from './workspace.mjs';

const EMITTED = join(root, 'build/types');

const declarationOf = (source) => join(EMITTED, relative(root, source).replace(/ts$/, 'd.ts'));

export function emitDeclarations() {
  const typescript = dirname(createRequire(import.meta.url).resolve('typescript/package.json'));
  const tsc = join(typescript, readManifest(typescript).bin.tsc);
  rmSync(EMITTED, { recursive: true, force: true });
  runNode(tsc, '--project', join(root, 'tsconfig.build.json'));
}

/** Writes NAME.d.ts to `dir` for each entry. Our packages go in, unless `external` names them. */
export async function bundleDeclarations({ entries, dir, external = [] }) {
  const alias = Object.fromEntries(
    packageFolders
      .map((folder) => [readManifest(folder).name, declarationOf(join(folder, 'src/index.ts'))])
      .filter(([name]) => !external.includes(name)),
  );
  await build({
    input: Object.fromEntries(entries.map((file) => [basename(file, '.ts'), declarationOf(file)])),
    resolve: { alias },
    external: (id) => /^[@a-z]/.test(id) && !(id in alias),
    plugins: [dts({ dtsInput: true, tsconfig: false })],
    // What is not public drops out, and may name things that @internal has already removed.
    treeshake: { moduleSideEffects: false },
    shimMissingExports: true,
    onLog: (level, log, report) => log.code === 'SHIMMED_EXPORT' || report(level, log),
    // Users' own settings may lack the library that declares `Symbol.dispose`.
    output: { dir, postBanner: '/// <reference lib="esnext.disposable" />' },
  });
}
