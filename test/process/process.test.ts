// What only a whole process shows. These run on the built package, so build first.
import { spawnSync } from 'node:child_process';
import { totalmem } from 'node:os';
import { fileURLToPath } from 'node:url';
import { devices } from 'tensorferry';
import { describe, expect, test } from 'vitest';

const program = fileURLToPath(new URL('scenarios.mjs', import.meta.url));
const gpu = devices()[1]?.toString();
const NODES = { 'this Node': process.execPath, 'another Node': process.env.TENSORFERRY_TEST_NODE };

describe.each(Object.entries(NODES))('on %s', (_, node) => {
  describe.each([
    ['the CPU', 'cpu'],
    ['a GPU', gpu],
  ])('and %s', (_, device) => {
    test.for([
      ['a loop that never yields and drops tensors stays bounded', 'forgetTensors'],
      ['so does one that calls data() and disposes', 'forgetArrays'],
      ['workers can be terminated mid-copy', 'terminateWorkers'],
      ['the process can exit mid-copy', 'exitMidCopy'],
      ['borrowed buffers can be transferred mid-copy', 'transferMidCopy'],
      ['a socket still sends the bytes of a disposed tensor', 'disposeWhileSending'],
      ['a tensor can have more than 2^32 elements', 'pastTwoToThe32'],
    ])('%s', ([, scenario], { skip }) => {
      skip(!node, 'TENSORFERRY_TEST_NODE names no other Node');
      skip(!device, 'there is no GPU');
      skip(scenario === 'pastTwoToThe32' && totalmem() < 15 * 2 ** 30, 'it needs 16 GB of memory');
      const options = { encoding: 'utf8', timeout: 110_000 };
      const { status, stdout, stderr } = spawnSync(node, [program, scenario, device], options);
      const printed = scenario === 'exitMidCopy' ? '' : 'done\n';
      expect({ status, stdout, stderr }).toEqual({ status: 0, stdout: printed, stderr: '' });
    });
  });
});
