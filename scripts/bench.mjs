// Bundles the benchmark and runs it with this script's arguments, against the built root package.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { bundle } from './bundle.mjs';
import { root } from './workspace.mjs';

const dir = join(root, 'build/bench');
await bundle({ input: join(root, 'bench/main.ts'), dir, external: ['tensorferry'] });
const args = [join(dir, 'main.js'), ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1;
