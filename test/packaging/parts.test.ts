// Installs the separate packages together, without the root package.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { emptyProject, manifest, root, run } from './project.js';

const names = readdirSync(join(root, 'packages'));
const project = emptyProject();
const tarballOf = (name) => join(project.folder, `tensorferry-${name}-${manifest.version}.tgz`);

beforeAll(async () => {
  const pack = ['--filter', '@tensorferry/*', 'pack', '--pack-destination', project.folder];
  await run(root, 'npm', 'run', 'build');
  await run(root, 'npm', 'run', 'pnpm', '--', ...pack);
  await project.install('--ignore-scripts', ...names.map(tarballOf));
});

test.each(names)('%s imports, and holds no test output or object file', async (name) => {
  const script = `console.log(Object.keys(await import('@tensorferry/${name}')).length > 0)`;
  expect(await project.node('import.mjs', script)).toBe('true');
  const files = await project.run('tar', '-tzf', tarballOf(name));
  expect(files).not.toMatch(/\/test\/|\.(o|stamp|partial)$/m);
});

test('they share one core', async () => {
  const script = `
    import { cpuBackend } from '@tensorferry/backend-cpu';
    import { simBackend } from '@tensorferry/backend-sim';
    import { registerBackend, tensor } from '@tensorferry/core';
    import { load, save } from '@tensorferry/formats';

    registerBackend(cpuBackend);
    registerBackend(simBackend());
    await save('a.safetensors', { a: tensor([1, 2]) });
    const { tensors } = await load('a.safetensors', { device: 'sim:1', dtype: 'float16' });
    console.log(tensors.get('a').toArray());`;
  expect(await project.node('parts.mjs', script)).toBe('[ 1, 2 ]');
});

test('their types hold without skipLibCheck', async () => {
  const imports = names.map((name, at) => `export * as part${at} from '@tensorferry/${name}';`);
  await project.typeCheck({ 'parts.mts': imports.join('\n') }, '--module', 'nodenext');
});

test('the command runs', async () => {
  expect(await project.run('node_modules/.bin/tensorferry', 'doctor')).toMatch(/^cpu: 1 device$/m);
});
