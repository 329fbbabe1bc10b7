import 'tensorferry';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { bundle } from '../../../scripts/bundle.mjs';
import { tensorferry } from './terminal.js';

const EXAMPLE = new URL('../../../examples/plugin/index.js', import.meta.url);
const folder = mkdtempSync(join(tmpdir(), 'tensorferry-plugins-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

let count = 0;

/** A module that exports the example plugin, under a new type, after `changes` to `plugin`. */
function pluginModule(changes = '', exporting = 'export default plugin') {
  const type = `plugin${count++}`;
  const path = join(folder, `${type}.mjs`);
  const making = `import { ramBackend } from '${EXAMPLE}'; const plugin = ramBackend('${type}');`;
  writeFileSync(path, [making, changes, exporting].join('\n'));
  return { type, path };
}

const NO_DRIVER = `plugin.guard.deviceCount = () => {
  throw Object.assign(new Error('no \\x1b[31mdriver'), { cure: 'install it' });
};`;

describe('tensorferry conformance', () => {
  test('a type that passes exits 0, and each skip says why', async () => {
    const { code, out, err } = await tensorferry('conformance', 'cpu', '--only', 'basics');
    expect([code, err]).toEqual([0, '']);
    expect(out).toMatch(/^ok {4}basics: reading a part$/m);
    expect(out).toMatch(/^skip {2}basics: .* \(the backend has one device\)$/m);
    expect(out).toMatch(/^cpu: \d+ passed, 0 failed, \d+ skipped \(--seed 1 --effort normal\)\n$/m);
  });

  test('--json prints only the report', async () => {
    const { type, path } = pluginModule();
    const flags = ['--json', '--only', 'fill', '--seed', '9', '--effort', 'quick'];
    const { code, out } = await tensorferry('conformance', path, ...flags);
    expect(code).toBe(0);
    expect(JSON.parse(out)).toMatchObject({ type, status: 'passed', seed: 9, effort: 'quick' });
  });

  test('a failure exits 1, and names the contract and the case', async () => {
    const { path } = pluginModule('plugin.copyEngine.fill = () => true;');
    const { code, out } = await tensorferry('conformance', path, '--only', 'fill', '--bail');
    expect(code).toBe(1);
    expect(out).toMatch(
      /^FAIL {2}fill: .*\n +Broken contract: CopyEngine.fill .*\n.*\n.*bool, shape/,
    );
    expect(out).toContain('0 passed, 1 failed, 3 skipped');
  });

  test('a backend that hangs fails, and does not keep the command from ending', async () => {
    const { path } = pluginModule(
      'plugin.prepare = () => new Promise(() => setInterval(() => {}, 1000));',
    );
    await bundle({ input: 'packages/cli/src/bin.ts', dir: join(folder, 'dist') });
    symlinkSync(new URL('../package.json', import.meta.url), join(folder, 'package.json'));
    symlinkSync(new URL('../../backend-cpu/build', import.meta.url), join(folder, 'build'));
    const args = [join(folder, 'dist/bin.js'), 'conformance', path, '--timeout', '50'];
    expect(spawnSync(process.execPath, args, { encoding: 'utf8', timeout: 30_000 })).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/had not settled after 50 ms.* 0 passed, 1 failed/s),
    });
  });

  test('absent hardware exits 3', async () => {
    const { type, path } = pluginModule(NO_DRIVER);
    const out = `${type}: not run: no \\u001b[31mdriver; install it\n`;
    expect(await tensorferry('conformance', path)).toEqual({ code: 3, out, err: '' });
  });

  test.each([
    [[], /missing required argument/],
    [['cdua'], /'cdua' is neither a device type nor a module/],
    [['./missing.mjs'], /neither a device type nor a module/],
    [['cpu', '--seed', 'x'], /seed must be a whole number/],
    [['cpu', '--effort', 'max'], /effort must be one of/],
    [['cpu', '--only', 'nothing'], /no check's name contains 'nothing'/],
  ])('the mistake %j exits 2', async (args, advice) => {
    const err = expect.stringMatching(advice);
    expect(await tensorferry('conformance', ...args)).toEqual({ code: 2, out: '', err });
  });
});

describe.each([
  ['as an argument', (path) => tensorferry('conformance', path)],
  [
    'in TENSORFERRY_BACKENDS',
    (path) => {
      vi.stubEnv('TENSORFERRY_BACKENDS', path);
      return tensorferry('doctor');
    },
  ],
])('a bad plugin %s exits 1 with the details', (_, load) => {
  test.each([
    [['delete plugin.allocator.free;'], /plugin.allocator.free must be a function/],
    [['plugin.apiVersion = 2;'], /apiVersion is 2, but this version of core takes 1/],
    [["plugin.type = 'cuda';"], /the name 'cuda' is taken/],
    [["throw new Error('no licence');"], /no licence/],
    [['', 'export { plugin }'], /it has no default export/],
    [['', 'export default null'], /plugin must be an object/],
  ])('%j', async (source, details) => {
    const { path } = pluginModule(...source);
    const { code, out, err } = await load(path);
    expect([code, out]).toEqual([1, '']);
    expect(err).toContain(`cannot use '${path}'`);
    expect(err).toMatch(details);
  });
});

test('TENSORFERRY_BACKENDS registers each module once, and a failed start harms no other', async () => {
  const [absent, sound, unnamed] = [pluginModule(NO_DRIVER), pluginModule(), pluginModule()];
  vi.stubEnv('TENSORFERRY_BACKENDS', `${absent.path}, ${sound.path},${sound.path},`);
  const { code, out } = await tensorferry('doctor');
  expect(code).toBe(0);
  expect(out).toContain(`${absent.type}: no devices`);
  expect(out).toContain(`${sound.type}: 2 devices`);
  expect(out).not.toContain(unnamed.type);
  expect((await tensorferry('conformance', sound.type, '--only', 'basics')).code).toBe(0);
});
