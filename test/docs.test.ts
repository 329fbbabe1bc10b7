// The manual's programs and commands run against the built package, and print what they say.
import { copyFileSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { device, save, tensor } from 'tensorferry';
import { beforeAll, describe, expect, test } from 'vitest';
import { emptyProject, root, snippetsOf } from './packaging/project.js';

/** The recipes need images and a model, and examples/recipes.test.ts runs them. */
const PAGES = readdirSync(join(root, 'docs'))
  .filter((name) => name.endsWith('.md') && name !== 'recipes.md')
  .map((name) => `docs/${name}`);

const PACKAGES = {
  tensorferry: '.',
  '@tensorferry/backend-webgpu': 'packages/backend-webgpu',
  webgpu: 'packages/backend-webgpu/node_modules/webgpu',
  koffi: 'examples/node_modules/koffi',
};

const project = emptyProject();
const inProject = (name) => join(project.folder, name);
const gpuType = device('auto').type;
let hasAdapter = false;

beforeAll(async () => {
  for (const [name, folder] of Object.entries(PACKAGES)) {
    mkdirSync(dirname(inProject(`node_modules/${name}`)), { recursive: true });
    symlinkSync(join(root, folder), inProject(`node_modules/${name}`));
  }
  copyFileSync(join(root, 'examples/plugin/index.js'), inProject('ram.mjs'));
  for (const folder of ['model-folder', 'out']) mkdirSync(inProject(folder));
  const weight = tensor([1, 2, 3, 4], { shape: [2, 2] });
  for (const name of ['model.safetensors', 'model.pt', 'model-folder/model.safetensors']) {
    await save(inProject(name), { weight });
  }
  // Version 3, with no tensors and no metadata.
  project.write('model.gguf', 'GGUF\x03'.padEnd(32, '\0'));
  const probe = "console.log(!!(await (await import('webgpu')).create([]).requestAdapter()))";
  hasAdapter = (await project.node('probe.mjs', probe).catch(String)) === 'true';
});

function whyNotHere(code) {
  if (/compileKernel|cublas/.test(code) && gpuType === 'cpu') return 'it needs a GPU';
  if (/backend-webgpu/.test(code) && !hasAdapter) return 'WebGPU has no adapter here';
  const [, type] = /conformance (cuda|hip)/.exec(code) ?? [];
  return type && type !== gpuType ? `it needs a ${type} device` : undefined;
}

describe.each(['README.md', ...PAGES].filter((page) => snippetsOf(page).length > 0))(
  '%s',
  (page) => {
    test.for(snippetsOf(page).map((code, index) => [index + 1, code]))(
      'program %i',
      async ([, code], { skip }) => {
        skip(whyNotHere(code) !== undefined, whyNotHere(code));
        const printed = await project.node('snippet.mjs', `${code}\nconsole.log('the end');`);
        const promised = Array.from(
          code.matchAll(/console\.log\(.*; +\/\/ (.*)/g),
          ([, text]) => text,
        );
        for (const text of [...promised, 'the end']) {
          expect(printed.replace(/\s/g, '')).toContain(text.replace(/\s/g, ''));
        }
      },
    );
  },
);

const commands = PAGES.flatMap((page) => snippetsOf(page, 'sh'))
  .flatMap((block) => Array.from(block.matchAll(/^(?:npx )?tensorferry ([^#>\n]*)/gm)))
  .map(([, words]) => words.trim());

test.for([...new Set(commands)])('tensorferry %s', async (words, { skip }) => {
  skip(whyNotHere(words) !== undefined, whyNotHere(words));
  const quickly = words.startsWith('conformance') ? ['--effort', 'quick'] : [];
  const args = [join(root, 'dist/bin.js'), ...words.split(' '), ...quickly];
  await expect(project.run(process.execPath, ...args)).resolves.toBeTypeOf('string');
});
