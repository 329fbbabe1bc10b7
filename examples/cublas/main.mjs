// Has cuBLAS multiply two tensors on one of our streams, and checks the product with a plain loop.
//   node examples/cublas/main.mjs [PATH/TO/libcublas.so]
import { ok } from 'node:assert';
import { createStream, scope, tensor, withStream } from 'tensorferry';
import { openCublas } from './cublas.mjs';

const [M, K, N] = [300, 500, 200];

const cublas = openCublas(process.argv[2] || process.env.CUBLAS_LIBRARY || 'libcublas.so.13');
const [left, right] = [randomMatrix(M, K), randomMatrix(K, N)];

const product = scope(() => {
  // The uploads and the read are on the default stream, and the product on another: each still
  // follows the one before.
  const [a, b] = [left, right].map((rows) => tensor(rows, { device: 'cuda' }));
  return withStream(createStream('cuda'), () => cublas.matmul(a, b)).toArray();
});

let worst = 0;
for (const [i, row] of left.entries()) {
  for (let j = 0; j < N; j++) {
    const expected = row.reduce((sum, value, k) => sum + value * right[k][j], 0);
    worst = Math.max(worst, Math.abs(product[i][j] - expected));
  }
}
ok(worst < 1e-4, `an element is off by ${worst}`);
console.log(`cuBLAS multiplied ${M} x ${K} by ${K} x ${N}, to within ${worst.toExponential(1)}`);

function randomMatrix(rows, columns) {
  const randomRow = () => Array.from({ length: columns }, () => Math.fround(Math.random() - 0.5));
  return Array.from({ length: rows }, randomRow);
}
