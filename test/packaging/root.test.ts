// Installs the root package as users do. The install from git sees only what is committed.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { emptyProject, manifest, root, run, snippetsOf } from './project.js';

const store = emptyProject().folder;
const tarball = join(store, `tensorferry-${manifest.version}.tgz`);
beforeAll(() => run(root, 'npm', 'pack', '--pack-destination', store));

test('the tarball is small, and holds only what users need', async () => {
  expect(statSync(tarball).size).toBeLessThan(15e6);
  const files = (await run(store, 'tar', '-tzf', tarball)).split('\n');
  const needed =
    /^package\/(dist\/.*\.(js|d\.ts)|build\/[^/]*\.(node|fatbin|json)|.*\.md|docs\/.*\.svg|package\.json)$/;
  expect(files.filter((file) => !needed.test(file))).toEqual([]);
});

const TYPED = `
  import { FerryError, load, registerBackend, type Tensor, zeros } from 'tensorferry';
  import type { Backend } from 'tensorferry/plugin';
  import { simBackend } from 'tensorferry/sim';

  export async function use(): Promise<Tensor | undefined> {
    const backend: Backend = simBackend();
    registerBackend(backend);
    using weights = zeros([2], { dtype: 'int32' });
    const values: Int32Array = weights.toTypedArray();
    // @ts-expect-error
    weights.to({ dtype: 'int33' });
    using model = await load(values, { dtype: (_, { dtype }) => dtype });
    return model instanceof FerryError ? undefined : model.tensors.get('a');
  }`;

describe.each([
  ['its tarball', ['--ignore-scripts', tarball]],
  ['git', [`git+${pathToFileURL(root)}`]],
])('installed from %s', (_, specs) => {
  const project = emptyProject();
  const drafts = () => readdirSync(project.folder).filter((name) => name.startsWith('.tensor'));
  beforeAll(() => project.install(...specs));

  test('it brings no other package and no install script', () => {
    const { packages } = JSON.parse(
      readFileSync(join(project.folder, 'package-lock.json'), 'utf8'),
    );
    expect(Object.keys(packages)).toEqual(['', 'node_modules/tensorferry']);
    expect(packages['node_modules/tensorferry'].hasInstallScript).toBeUndefined();
  });

  test("the README's first example prints what it says", async () => {
    const [example] = snippetsOf('README.md');
    expect(example).toContain(`// ${await project.node('example.mjs', example)}\n`);
  });

  test('require and import give one library, which the subpaths share', async () => {
    const script = `
      const ferry = require('tensorferry');
      require('tensorferry/plugin');
      ferry.registerBackend(require('tensorferry/sim').simBackend());
      import('tensorferry').then(({ Tensor }) => {
        const value = ferry.tensor([1.5]).to('sim:1');
        console.log(value instanceof Tensor, value.item());
      });`;
    expect(await project.node('required.cjs', script)).toBe('true 1.5');
  });

  test('importing it loads no addon and no driver', async () => {
    const script = `
      const loaded = () => process.report.getReport().sharedObjects;
      const before = loaded();
      await import('tensorferry');
      console.log(loaded().filter((library) => !before.includes(library)));`;
    expect(await project.node('idle.mjs', script)).toBe('[]');
  });

  test.each(['true', 'false'])('its types hold with skipLibCheck %s', async (skip) => {
    const check = (files, module) =>
      project.typeCheck(files, '--skipLibCheck', skip, '--module', module);
    await check({ 'typed.mts': TYPED, 'typed.cts': TYPED }, 'nodenext');
    await check({ 'bundled.ts': TYPED }, 'preserve');
  });

  test('the command runs', async () => {
    const command = (...args) => project.run('node_modules/.bin/tensorferry', ...args);
    expect(await command('--version')).toBe(manifest.version);
    const { backends } = JSON.parse(await command('doctor', '--json'));
    expect(backends).toContainEqual(expect.objectContaining({ type: 'cpu', deviceCount: 1 }));
    const cuda = backends.find(({ type }) => type === 'cuda');
    expect(cuda.deviceCount > 0 || /driver/i.test(cuda.problem.cure)).toBe(true);
  });

  test.each([
    ['exits', 'unlimited', '.then(() => {}); process.exit()', ''],
    ['runs out of room', '64', '.catch(({ code }) => console.log(code))', 'EFBIG'],
  ])('a process that %s during a save leaves the old file', async (_, room, ending, printed) => {
    project.write('kept.safetensors', 'old');
    project.write(
      'interrupted.mjs',
      `import { save, zeros } from 'tensorferry';
       save('kept.safetensors', { a: zeros([2 ** 24]) })${ending};`,
    );
    const limited = `ulimit -f ${room} && exec "$0" interrupted.mjs`;
    expect(await project.run('sh', '-c', limited, process.execPath)).toBe(printed);
    expect(readFileSync(join(project.folder, 'kept.safetensors'), 'utf8')).toBe('old');
    expect(drafts()).toEqual([]);
  });
});
