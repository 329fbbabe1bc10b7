#!/usr/bin/env node
import './built-in.js';
import { run } from './program.js';

// A reader such as `head` may leave early, which is no failure of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

process.exitCode = await run(process.argv.slice(2), {
  out: (text) => process.stdout.write(text),
  err: (text) => process.stderr.write(text),
});

// A plugin whose work hangs keeps the process alive after its check has timed out.
const GRACE_MILLISECONDS = 500;
process.stdout.write('', () => setTimeout(() => process.exit(), GRACE_MILLISECONDS).unref());
