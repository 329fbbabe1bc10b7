// A Python process opens a tensor of ours on the GPU and changes it in place. Nothing is copied.
//   node examples/python-ipc/main.mjs [PYTHON]
// It needs an NVIDIA GPU, and a Python with CuPy.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { empty, fromBuffer, toIpcAsync } from 'tensorferry';

const [ROWS, COLUMNS] = [4096, 1024];
const [python = 'python3'] = process.argv.slice(2);
const script = fileURLToPath(new URL('subtract_row_minimum.py', import.meta.url));

const before = Int32Array.from({ length: ROWS * COLUMNS }, () => Math.random() * 1e6);
const matrix = empty([ROWS, COLUMNS], { device: 'cuda', dtype: 'int32', ipc: true });
await matrix.copyFromAsync(fromBuffer(before, { shape: [ROWS, COLUMNS] }));

// Python is given a view: the odd rows. It has finished its work, and closed them, when it exits.
const handle = await toIpcAsync(matrix.slice(0, 1, ROWS, 2));
const { stdout } = await promisify(execFile)(python, [script, JSON.stringify(handle)]);
console.log(`Python: ${stdout.trim()}`);

const after = await matrix.toTypedArrayAsync();
matrix.dispose();

for (let row = 0; row < ROWS; row++) {
  const [was, is] = [before, after].map((all) => all.subarray(row * COLUMNS, (row + 1) * COLUMNS));
  const minimum = row % 2 === 1 ? Math.min(...was) : 0;
  assert.deepEqual(
    is,
    was.map((value) => value - minimum),
  );
}
console.log('Node: each odd row has lost its minimum, and the even rows are untouched');
