// Builds native code by calling the C++ compiler directly, so that no Python or CMake is needed.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';

const require = createRequire(import.meta.url);
const compiler = process.env.CXX ?? 'c++';
const userFlags = process.env.CXXFLAGS?.split(/\s+/).filter(Boolean) ?? [];
const COMMON_FLAGS = ['-std=c++17', '-fPIC', '-pthread', '-fvisibility=hidden', '-Wall'];
const NODE_API_FLAGS = [
  '-DNAPI_VERSION=8',
  '-DNAPI_CPP_EXCEPTIONS',
  '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
  `-I${require('node-api-headers').include_dir}`,
  `-I${dirname(require.resolve('node-addon-api'))}`,
];
// Threads outlive the worker that loaded an addon, so its code must stay mapped.
const LINK_FLAGS =
  process.platform === 'darwin' ? ['-undefined', 'dynamic_lookup'] : ['-ldl', '-Wl,-z,nodelete'];

let idleCores = availableParallelism();
const waiting = [];

/** Runs a build tool, at most one for each core at a time, and returns what it printed. */
export async function runTool(command, args) {
  if (idleCores > 0) idleCores--;
  else await new Promise((resolve) => waiting.push(resolve));
  try {
    const { stdout, stderr } = await promisify(execFile)(command, args, { maxBuffer: 2 ** 26 });
    process.stderr.write(stderr);
    return stdout;
  } finally {
    if (waiting.length > 0) waiting.shift()();
    else idleCores++;
  }
}

/** The compiler's target, such as `x86_64-linux-gnu`. */
export const targetTriple = () => runTool(compiler, ['-dumpmachine']);

/**
 * Calls `make` unless `output` was last made from the same `settings` and the same files under
 * `folders`. It is given a temporary path, so that a running process never sees half a file.
 */
export async function whenStale(output, { folders, settings }, make) {
  const hash = createHash('sha256').update(JSON.stringify(settings));
  for (const folder of folders) {
    const entries = await readdir(folder, { recursive: true, withFileTypes: true });
    const files = entries.filter((entry) => entry.isFile()).map((f) => join(f.parentPath, f.name));
    for (const file of files.sort()) hash.update(await readFile(file));
  }
  const digest = hash.digest('hex');
  const stamp = `${output}.stamp`;
  if (existsSync(output) && existsSync(stamp) && (await readFile(stamp, 'utf8')) === digest) return;
  await mkdir(dirname(output), { recursive: true });
  const partial = `${output}.${process.pid}.partial`;
  await make(partial);
  await rename(partial, output);
  await writeFile(stamp, digest);
}

/**
 * Compiles `units` (each `{ source, level?, flags?, name? }`) into a shared library that may use
 * Node-API. `folders` hold every file that they include. CXXFLAGS overrides a unit's optimisation
 * `level`, but not its `flags`, which it needs.
 */
export function buildLibrary(output, { units, folders }) {
  const flags = [...COMMON_FLAGS, ...NODE_API_FLAGS, ...folders.map((f) => `-I${f}`), ...userFlags];
  return whenStale(output, { folders, settings: [compiler, flags, units] }, async (partial) => {
    const objects = await Promise.all(
      units.map(async ({ source, name = basename(source), level = '-O2', flags: own = [] }) => {
        const object = `${partial}.${name}.o`;
        await runTool(compiler, [level, ...flags, ...own, '-c', source, '-o', object]);
        return object;
      }),
    );
    await runTool(compiler, [...flags, '-shared', ...objects, ...LINK_FLAGS, '-o', partial]);
    await Promise.all(objects.map((object) => rm(object)));
  });
}
