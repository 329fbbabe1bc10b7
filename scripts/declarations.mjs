// Emits the type declarations once, and gives each package the files that its entries reach.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { readManifest, root, runNode } from './workspace.mjs';

const EMITTED = join(root, 'build/types');
const SPECIFIER = /(?<=(?:\bfrom |\bimport\()['"])[^'"\s]+(?=['"])/g;
// These load polyfills, which no public type needs.
const BARE_IMPORT = /^import ['"].*\n/gm;
// Users' own settings may lack the library that declares `Symbol.dispose`.
const PRELUDE = '/// <reference lib="esnext.disposable" />\n';

export function emitDeclarations() {
  const typescript = dirname(createRequire(import.meta.url).resolve('typescript/package.json'));
  const tsc = join(typescript, readManifest(typescript).bin.tsc);
  rmSync(EMITTED, { recursive: true, force: true });
  runNode(tsc, '--project', join(root, 'tsconfig.build.json'));
}

/**
 * Copies the declarations of the `entries` (source files under `base`) and of all that they import
 * to `dir`. Our packages are included too, unless `external` names them.
 */
export function copyDeclarations({ entries, base, dir, external }) {
  const files = new Set(entries);
  for (const file of files) {
    const text = readFileSync(declarationOf(file, root, EMITTED), 'utf8');
    const linked = text.replace(BARE_IMPORT, '').replace(SPECIFIER, (specifier) => {
      const imported = resolveSource(specifier, file, external);
      if (!imported) return specifier;
      files.add(imported);
      return `./${relative(dirname(file), imported).replace(/\.ts$/, '.js')}`;
    });
    const copy = declarationOf(file, base, dir);
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, entries.includes(file) ? PRELUDE + linked : linked);
  }
}

const declarationOf = (file, base, dir) => join(dir, relative(base, file).replace(/ts$/, 'd.ts'));

/** The source file behind an import, or undefined if users resolve it themselves. */
function resolveSource(specifier, importer, external) {
  if (specifier.startsWith('.')) return join(dirname(importer), specifier.replace(/js$/, 'ts'));
  const [name, ours] = specifier.match(/^@tensorferry\/([^/]+)|^[^/]+/);
  if (name.startsWith('node:') || external.includes(name)) return undefined;
  if (ours) return join(root, 'packages', ours, 'src/index.ts');
  throw new Error(
    `The public types of ${relative(root, importer)} need ${name}, which users will not have. ` +
      'Keep it out of exported signatures, or mark them @internal.',
  );
}
