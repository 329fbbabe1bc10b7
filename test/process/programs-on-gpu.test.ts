import { devices, memoryStats } from 'tensorferry';
import { expect, test } from 'vitest';
import { machineOf, runProgram } from '../../packages/core/test/programs.js';

process.env.TENSORFERRY_CUDA_DEVICES ??= '0,0';
const names = devices().slice(1).map(String);

test('2,000 random programs give the result of call order on two logical GPUs', async ({
  skip,
}) => {
  skip(names.length < 2, 'there is no GPU');
  const machine = machineOf(names);
  // A tenth are large enough for the card to fall behind the host.
  for (let seed = 0; seed < 2000; seed++)
    await runProgram(seed, machine, seed % 10 === 0 ? 300 : 1);
  expect(names.map((name) => memoryStats(name).allocated)).toEqual(names.map(() => 0));
});
