// Bundles the benchmark and runs it with this script's arguments, against the built root package.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { bundle } from './bundle.mjs';
import { readManifest, root } from './workspace.mjs';

// Inside bench/, so that its dependencies are found from there.
const folder = join(root, 'bench');
const dir = join(folder, 'build');
const external = Object.keys(readManifest(folder).dependencies);
await bundle({ input: join(folder, 'main.ts'), dir, external });
const args = [join(dir, 'main.js'), ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1;
