#!/usr/bin/env node
import { cpuBackend } from '@tensorferry/backend-cpu';
import { cudaBackend } from '@tensorferry/backend-cuda';
import { registerBackend } from '@tensorferry/core';
import { run } from './program.js';

registerBackend(cpuBackend);
registerBackend(cudaBackend);

// A reader such as `head` may leave early, which is no failure of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

process.exitCode = await run(process.argv.slice(2), {
  out: (text) => process.stdout.write(text),
  err: (text) => process.stderr.write(text),
});
