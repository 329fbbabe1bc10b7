// Packs the example plugin, and uses it as someone who has only tarballs would.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { emptyProject, manifest, root, run, snippetsOf } from './project.js';

const PARTS = ['core', 'backend-cpu', 'backend-sim', 'conformance'];
const NODE_TYPES = ['--types', 'node', '--typeRoots', join(root, 'node_modules/@types')];
const store = emptyProject().folder;
const tarballOf = (name, version = manifest.version) => join(store, `${name}-${version}.tgz`);
const plugin = tarballOf('tensorferry-ram', '1.0.0');

beforeAll(async () => {
  const destination = ['--pack-destination', store];
  const filters = PARTS.flatMap((name) => ['--filter', `@tensorferry/${name}`]);
  await run(root, 'npm', 'pack', ...destination);
  await run(root, 'npm', 'run', 'pnpm', '--', ...filters, 'pack', ...destination);
  await run(join(root, 'examples/plugin'), 'npm', 'pack', ...destination);
});

describe('beside the root package', () => {
  const project = emptyProject();
  beforeAll(() => project.install('--ignore-scripts', tarballOf('tensorferry'), plugin));

  const command = (...args) => project.run('node_modules/.bin/tensorferry', ...args);
  const withBackends = (names, file, source) => {
    project.write(file, source);
    return project.run('env', `TENSORFERRY_BACKENDS=${names}`, process.execPath, file);
  };
  const USE = "console.log(String(ferry.tensor([1]).to('ram:1').device));";
  const IMPORT = `import * as ferry from 'tensorferry'; ${USE}`;

  test('it passes the suite', async () => {
    const report = JSON.parse(await command('conformance', 'tensorferry-ram', '--json'));
    expect(report).toMatchObject({ type: 'ram', status: 'passed' });
  });

  test('TENSORFERRY_BACKENDS registers it, for import and for require', async () => {
    expect(await withBackends('tensorferry-ram', 'imported.mjs', IMPORT)).toBe('ram:1');
    const required = `const ferry = require('tensorferry'); ${USE}`;
    expect(await withBackends('tensorferry-ram', 'required.cjs', required)).toBe('ram:1');
  });

  test('it is not loaded unasked', async () => {
    await expect(project.node('unasked.mjs', IMPORT)).rejects.toThrow(
      /'ram:1' is neither a device/,
    );
  });

  test('a CommonJS plugin and a package that exports only for import are found', async () => {
    project.write('common.cjs', "module.exports = require('tensorferry-ram').default;");
    expect(await withBackends('./common.cjs', 'imported.mjs', IMPORT)).toBe('ram:1');

    mkdirSync(join(project.folder, 'node_modules/esm-only'));
    project.write('node_modules/esm-only/package.json', '{ "exports": { "import": "./a.mjs" } }');
    project.write('node_modules/esm-only/a.mjs', "export { default } from 'tensorferry-ram';");
    expect(await withBackends('esm-only', 'imported.mjs', IMPORT)).toBe('ram:1');
  });

  test.each([
    ['awaits', 'await 0;', /top-level await; .*registerBackend/],
    ['imports', "import 'tensorferry';", /imports tensorferry.*registerBackend/],
  ])(
    'a plugin that %s is refused in the variable, but not by the command',
    async (name, line, why) => {
      const file = `./${name}.mjs`;
      project.write(file, `${line} export { default } from 'tensorferry-ram';`);
      const caught = "import('tensorferry').catch((e) => console.log(e.code, e.message));";
      const refusal = await withBackends(file, 'refused.mjs', caught);
      expect(refusal).toMatch(/^BAD_PLUGIN /);
      expect(refusal).toMatch(why);
      expect(await command('conformance', file, '--only', 'basics')).toContain(' 0 failed');
    },
  );

  test('the code in the guides runs, and the example has the right types', async () => {
    const [example, use] = snippetsOf('docs/backends.md');
    const [tests, report] = snippetsOf('docs/conformance.md');
    await project.typeCheck(
      { 'ram.mjs': example },
      '--module',
      'nodenext',
      '--checkJs',
      ...NODE_TYPES,
    );
    expect(use).toContain(`// ${await project.node('use.mjs', use)}\n`);
    expect(report).toContain(`// ${await project.node('report.mjs', report)}\n`);
    expect(await project.node('tests.mjs', tests)).toMatch(/ pass [1-9]\d+\n.* fail 0\n/);
  });
});

describe('beside the separate packages', () => {
  const project = emptyProject();
  const parts = PARTS.map((name) => tarballOf(`tensorferry-${name}`));
  beforeAll(() => project.install('--ignore-scripts', ...parts, plugin));

  test('it registers and passes the suite', async () => {
    const script = `
      import { cpuBackend } from '@tensorferry/backend-cpu';
      import { runConformance } from '@tensorferry/conformance';
      import { registerBackend } from '@tensorferry/core';
      import ram from 'tensorferry-ram';

      registerBackend(cpuBackend);
      registerBackend(ram);
      console.log((await runConformance('ram')).status);`;
    expect(await project.node('parts.mjs', script)).toBe('passed');
  });
});
