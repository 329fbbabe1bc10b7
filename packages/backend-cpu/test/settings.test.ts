import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { cpuQuota } from '../src/cpu-quota.js';
import { host, hostWith, temporaryFolder } from './rig.js';

test('the description names the processor, the instruction set and the threads', () => {
  expect(host.describe().devices).toEqual([
    expect.stringMatching(/^.+, (baseline|avx2|avx512), \d+ threads?$/),
  ]);
});

test.for([
  ['TENSORFERRY_THREADS', '0'],
  ['TENSORFERRY_THREADS', '1.5'],
  ['TENSORFERRY_THREADS', 'many'],
  ['TENSORFERRY_THREADS', '100000'],
  ['TENSORFERRY_CPU_ISA', 'mmx'],
])('%s=%s is refused', ([name, value]) => {
  expect(() => hostWith({ [name]: value })).toThrow(
    expect.objectContaining({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining(`${name} is "${value}"`),
      cure: expect.stringContaining(name),
    }),
  );
});

test.for([
  { system: 'no control groups', cores: Number.POSITIVE_INFINITY, files: {} },
  {
    system: 'version 2, limited by a parent',
    cores: 2.5,
    files: {
      'proc/self/cgroup': '0::/pod/app\n',
      'sys/fs/cgroup/pod/cpu.max': '250000 100000\n',
      'sys/fs/cgroup/pod/app/cpu.max': 'max 100000\n',
    },
  },
  {
    system: 'version 1, in a container that mounts only its own group',
    cores: 0.5,
    files: {
      'proc/self/cgroup': '3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n',
      'sys/fs/cgroup/cpu/cpu.cfs_quota_us': '50000\n',
      'sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
    },
  },
])('finds the CPU quota with $system', ({ cores, files }) => {
  const root = temporaryFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  expect(cpuQuota(root)).toBe(cores);
});
