/** The suites, and the choice of rows from them. */
import type { Group, Workload } from '../workload.js';
import { cpuSuite } from './cpu.js';
import { gpuSuite } from './gpu.js';
import type { Sizing } from './rows.js';

export const SUITES = { cpu: cpuSuite, gpu: gpuSuite, webgpu: webgpuSuite };
type SuiteName = keyof typeof SUITES;

export function suiteFor(device: string): SuiteName {
  if (device === 'cpu') return 'cpu';
  return device.startsWith('webgpu') ? 'webgpu' : 'gpu';
}

/** The rows that the patterns leave, and the baselines of those. */
export function chooseGroups(
  suite: SuiteName,
  options: Sizing & { filter?: RegExp; skip?: RegExp },
): Group[] {
  const groups = SUITES[suite](options).flatMap((group) => {
    const chosen = group.rows.filter(({ name }) => {
      const title = `${group.title}: ${name}`;
      return options.filter?.test(title) !== false && !options.skip?.test(title);
    });
    const isNeeded = (row: Workload) =>
      chosen.some((one) => one === row || one.baseline === row.name);
    return chosen.length > 0 ? [{ ...group, rows: group.rows.filter(isNeeded) }] : [];
  });
  if (groups.length > 0) return groups;
  throw new Error(`no workload of the ${suite} suite is left; widen --filter or --skip`);
}

/** The GPU suite, small enough for a software adapter, and without the targets set for CUDA. */
function webgpuSuite(sizing: Sizing): Group[] {
  return gpuSuite({ ...sizing, scale: sizing.scale / 32 }).map((group) => ({
    ...group,
    means: undefined,
    rows: group.rows.map((row) => ({ ...row, goals: undefined })),
  }));
}
