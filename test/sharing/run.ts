import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';

/** Runs a program of this folder, which throws if it sees wrong and otherwise prints `done`. */
export function expectDone(program, args, variables = {}, node = process.execPath) {
  const path = fileURLToPath(new URL(program, import.meta.url));
  const options = { encoding: 'utf8', timeout: 60_000, env: { ...process.env, ...variables } };
  const { status, stdout, stderr } = spawnSync(node, [path, ...args], options);
  expect({ stderr, status, stdout }).toEqual({ stderr: '', status: 0, stdout: 'done\n' });
}
