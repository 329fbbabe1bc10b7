import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll } from 'vitest';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** The blocks of a Markdown page that are in one language. */
export function snippetsOf(page: string, language = 'js') {
  const blocks = readFileSync(join(root, page), 'utf8').matchAll(/^```(\w*)\n(.*?)^```/gms);
  return [...blocks].filter((block) => block[1] === language).map((block) => block[2]);
}

export async function run(cwd: string, command: string, ...args: string[]) {
  const { stdout } = await promisify(execFile)(command, args, { cwd }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout.trim();
}

/** A user's empty project, which goes when the suite ends. */
export function emptyProject() {
  const folder = mkdtempSync(join(tmpdir(), 'tensorferry-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  write('package.json', '{}');
  return {
    folder,
    write,
    run: (command: string, ...args: string[]) => run(folder, command, ...args),
    install: (...specs: string[]) => run(folder, 'npm', 'install', '--no-audit', ...specs),
    node(name: string, source: string) {
      write(name, source);
      return run(folder, process.execPath, name);
    },
    /** Checks with strict settings, and with no types installed but the project's own. */
    async typeCheck(files: Record<string, string>, ...flags: string[]) {
      for (const [name, source] of Object.entries(files)) write(name, source);
      const settings = ['--noEmit', '--strict', '--target', 'es2022', ...flags];
      await run(folder, join(root, 'node_modules/.bin/tsc'), ...settings, ...Object.keys(files));
    },
  };
}
