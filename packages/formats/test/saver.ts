// Saves three tensors of twos, in a process of its own that may be killed part of the way.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { cpuBackend } from '@tensorferry/backend-cpu';
import { full, registerBackend } from '@tensorferry/core';
import { save } from '@tensorferry/formats';

const { path, options, length, killAt = -1 } = JSON.parse(process.argv[2]);
let steps = 0;

function step() {
  if (steps++ === killAt) process.kill(process.pid, 'SIGKILL');
}

for (const name of ['rename', 'rm']) {
  const real = fs[name];
  fs[name] = (...args) => {
    step();
    return real(...args);
  };
}
syncBuiltinESMExports();

registerBackend(cpuBackend);
const twos = full([length], 2);
const last = { shape: [length], dtype: 'float32', read: () => step() ?? twos.retain() };
const tensors = path.endsWith('.npy') ? last : { a: twos, b: twos.clone(), c: last };
await save(path, tensors, options).catch((error) => console.log(error.code));
