import { join } from 'node:path';
import { build } from 'rolldown';
import { root } from './workspace.mjs';

/**
 * Bundles TypeScript into a flat folder of ES modules for Node 20. The packages named in `external`
 * stay imports. Flat, so that `../build/FILE` means from every chunk what it meant in src/.
 * Returns the files that went in.
 */
export async function bundle({ input, dir, external = [] }) {
  const { output } = await build({
    input,
    cwd: root,
    platform: 'node',
    tsconfig: join(root, 'tsconfig.json'),
    transform: { target: 'node20.19' },
    external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
    // An import that resolves to nothing would otherwise only fail on a user's machine.
    onLog: (level, log, report) => report(log.code === 'UNRESOLVED_IMPORT' ? 'error' : level, log),
    output: { dir, format: 'esm', cleanDir: true },
  });
  return output.flatMap((chunk) => chunk.moduleIds ?? []);
}
