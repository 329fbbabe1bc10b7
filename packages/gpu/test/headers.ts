// Has the C++ compiler compare a vendor's table with the vendor's own header.
import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const OURS = ['.', '../native'].map((relative) => new URL(relative, import.meta.url));

/**
 * Returns a function that gives what the compiler says against some lines. `vendorFolder` is the
 * URL of the folder of vendor.h, and `macros` are defined before the vendor's header is read.
 */
export function headerChecker(vendorFolder, ...macros) {
  return (header, lines, includeFolder = dirname(header)) => {
    const folders = [...[vendorFolder, ...OURS].map((url) => fileURLToPath(url)), includeFolder];
    const includes = [header, 'compiler.h', 'prototypes.h'].map((name) => `#include "${name}"`);
    const input = [...macros.map((macro) => `#define ${macro}`), ...includes, ...lines].join('\n');
    const args = [
      '-std=c++17',
      '-fsyntax-only',
      '-w',
      ...folders.map((f) => `-I${f}`),
      '-xc++',
      '-',
    ];
    const { error, stderr } = spawnSync(process.env.CXX ?? 'c++', args, {
      input,
      encoding: 'utf8',
    });
    if (error) throw error;
    return stderr;
  };
}

export const prototypeChecks = (library, symbols) =>
  Object.entries(symbols).map(
    ([key, name]) => `CHECK_PROTOTYPE(gpu::${library}::${key}, ${name});`,
  );

export const constantChecks = (constants) =>
  Object.entries(constants).map(([name, value]) => `static_assert(${name} == ${value});`);
