import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { root } from '../../scripts/workspace.mjs';

const main = join(root, 'examples/image-pipeline/main.mjs');
const sharp = createRequire(main)('sharp');
const folder = mkdtempSync(join(tmpdir(), 'image-pipeline-'));
afterAll(() => rmSync(folder, { recursive: true }));

const run = (...paths) =>
  spawnSync(process.execPath, [main, ...paths], { cwd: folder, encoding: 'utf8' });

test('each sample gets the label that it was drawn for, and the scores of plain JavaScript', () => {
  const { status, stdout, stderr } = run();
  expect(stderr).toBe('');
  expect(stdout.match(/^"\d+ (.+)\.png": \1$/gm)).toHaveLength(40);
  expect(stdout).toContain('40 of 40 images agree');
  expect(status).toBe(0);
});

test('images of any kind are scored, and a file that is none costs only itself', async () => {
  const blank = (background, channels) =>
    sharp({ create: { width: 301, height: 97, channels, background } });
  await blank('red', 3).toFile(join(folder, 'red.jpg'));
  await blank('blue', 4).toColourspace('rgb16').toFile(join(folder, 'deep.png'));
  await blank('grey', 3).toColourspace('b-w').toFile(join(folder, 'grey.png'));
  writeFileSync(join(folder, 'notes.txt'), 'no image');

  const { status, stdout, stderr } = run('red.jpg', 'notes.txt', 'deep.png', 'grey.png');
  expect(stdout).toContain('"red.jpg": tint\n"deep.png": tint\n');
  expect(stdout).toContain('3 of 4 images agree');
  expect(stderr).toMatch(/^"notes.txt": .*unsupported image format.*\n$/);
  expect(status).toBe(1);
});
