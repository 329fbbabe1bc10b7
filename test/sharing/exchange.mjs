// Trades tensors with libtorch, on the built package: `node exchange.mjs DEVICE`.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { setTimeout } from 'node:timers/promises';
import { emptyCache, fromDLPack, memoryStats, scope, tensor, toDLPack, zeros } from 'tensorferry';

const torch = createRequire(import.meta.url)(process.env.TORCH_PEER);
const [device] = process.argv.slice(2);
// PyTorch works on CUDA's default stream.
const options = device === 'cpu' ? {} : { stream: 1n };
const flat = (view) => [view.toArray()].flat(Infinity).map(Number);
const numbers = Float32Array.from({ length: 1000 }, (_, index) => index);

/** Shape, strides and offset. */
const VIEWS = [
  [[10, 100], [100, 1], 0],
  [[7], [1], 13],
  [[5, 4], [3, 50], 101],
  [[2, 3, 4], [1, 200, 7], 5],
  [[], [], 999],
  [[0, 3], [3, 1], 4],
];

function assertNothingAllocated() {
  emptyCache();
  assert.equal(memoryStats(device).allocated, 0);
}

for (const [shape, strides, offset] of VIEWS) {
  const expected = scope(() => flat(tensor(numbers).asStrided(shape, strides, offset)));
  const negated = expected.map((value) => -value);

  const ours = tensor(numbers, { device });
  const view = ours.asStrided(shape, strides, offset);
  torch.take(toDLPack(view, options));
  assert.deepEqual(torch.values(), expected);
  torch.negate();
  assert.deepEqual(torch.values(), negated);
  assert.deepEqual(flat(view), negated);
  ours.dispose();
  zeros([1000], { device }).dispose();
  assert.deepEqual(torch.values(), negated);
  torch.drop();
  assertNothingAllocated();

  torch.make(device, shape, strides, offset);
  const holders = torch.storageHolders();
  const theirs = fromDLPack(torch.give());
  assert.deepEqual([theirs.device.type, theirs.shape, flat(theirs)], [device, shape, expected]);
  assert.ok(torch.storageHolders() > holders);
  theirs.fill(3);
  assert.deepEqual(flat(theirs), torch.values());
  theirs.dispose();
  await setTimeout(1);
  emptyCache();
  assert.equal(torch.storageHolders(), holders);
}

const TORCH_NAMES = {
  bool: 'Bool',
  int8: 'Char',
  uint16: 'UInt16',
  int64: 'Long',
  float16: 'Half',
  bfloat16: 'BFloat16',
  complex64: 'ComplexFloat',
  float8_e4m3fn: 'Float8_e4m3fn',
  float8_e5m2: 'Float8_e5m2',
  float8_e4m3fnuz: 'Float8_e4m3fnuz',
  float8_e5m2fnuz: 'Float8_e5m2fnuz',
  float8_e8m0fnu: 'Float8_e8m0fnu',
  float4_e2m1fn_x2: 'Float4_e2m1fn_x2',
};
for (const [dtype, name] of Object.entries(TORCH_NAMES)) {
  scope(() => {
    torch.take(toDLPack(zeros([2], { dtype, device }), options));
    assert.deepEqual([torch.dtype(), fromDLPack(torch.give()).dtype], [name, dtype]);
  });
}
torch.drop();
assertNothingAllocated();
console.log('done');
