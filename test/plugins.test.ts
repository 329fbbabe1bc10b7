// What keeps the library open to backends that it has never heard of.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');

const VENDOR = /cuda|webgpu|(?<![a-z])hip/i;
/** Within a camel-case name, where the pattern above would take it for the end of a word. */
const INNER_HIP = /Hip|HIP/;
/** A comment may give an example, and `torch.cuda` is a name in PyTorch's file format. */
const NOT_CODE = /^\s*(\/\/|\/?\*).*|'torch\.cuda'/g;

test.each(['core', 'formats'])('%s names no GPU vendor', (name) => {
  const folder = `packages/${name}/src`;
  const files = readdirSync(new URL(`../${folder}`, import.meta.url), { recursive: true });
  const lines = files
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) =>
      read(`${folder}/${file}`)
        .split('\n')
        .map((line) => `${file}: ${line.replace(NOT_CODE, '')}`),
    );
  expect(lines.length).toBeGreaterThan(100);
  expect(lines.filter((line) => VENDOR.test(line) || INNER_HIP.test(line))).toEqual([]);
});

test('the example plugin is under 100 lines, and the guide shows it whole', () => {
  const example = read('examples/plugin/index.js');
  expect(example.split('\n').length).toBeLessThan(100);
  expect(read('docs/backends.md')).toContain(example);
});

test('the guide covers every method of the contract', () => {
  const parts = ['backend', 'kernels', 'interop'];
  const contract = parts.map((part) => read(`packages/core/src/contract/${part}.ts`)).join('');
  const methods = Array.from(contract.matchAll(/^ {2}(\w+)\??\(/gm), ([, name]) => name);
  const guide = read('docs/backends.md');
  expect(methods).toContain('planStrided');
  expect(methods.filter((name) => !guide.includes(`${name}(`))).toEqual([]);
});
