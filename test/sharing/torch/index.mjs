import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runTool, whenStale } from '../../../scripts/native.mjs';

const require = createRequire(import.meta.url);
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const FIND_TORCH = "import importlib.util as u; print(u.find_spec('torch').origin)";

/** Builds the peer against a Python's libtorch, and returns the variables that exchange.mjs needs. */
export async function torchEnvironment(python) {
  const torch = dirname((await runTool(python, ['-c', FIND_TORCH])).trim());
  const libraries = dirname(realpathSync(join(torch, 'lib/libtorch_cpu.so')));
  const names = ['c10', 'torch_cpu', 'torch_cuda'].filter((name) =>
    existsSync(join(libraries, `lib${name}.so`)),
  );
  const includes = [
    // Beside the libraries, both in a wheel and in a conda prefix.
    join(libraries, '../include'),
    require('node-api-headers').include_dir,
    dirname(require.resolve('node-addon-api')),
  ];
  const flags = [
    ...['-std=c++17', '-O0', '-shared', '-fPIC', '-pthread', '-DNAPI_CPP_EXCEPTIONS'],
    ...includes.map((folder) => `-I${folder}`),
    path('peer.cc'),
    ...[`-L${libraries}`, `-Wl,-rpath,${libraries},--no-as-needed`],
    ...names.map((name) => `-l${name}`),
  ];
  const addon = path('../../../build/test/torch-peer.node');
  await whenStale(addon, { folders: [path('.')], settings: flags }, (partial) =>
    runTool(process.env.CXX ?? 'c++', [...flags, '-o', partial]),
  );
  // conda-forge's build needs a later C++ library than the one that Node may have loaded.
  const ownCxx = join(libraries, 'libstdc++.so.6');
  return { TORCH_PEER: addon, ...(existsSync(ownCxx) && { LD_PRELOAD: ownCxx }) };
}
