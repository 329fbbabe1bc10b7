import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * How many cores' worth of time the process's control groups allow, or infinity. Node 20's
 * `availableParallelism` sees only the affinity mask.
 */
export function cpuQuota(root = '/'): number {
  const mount = join(root, 'sys/fs/cgroup');
  let cores = Number.POSITIVE_INFINITY;
  for (const line of read(join(root, 'proc/self/cgroup')).split('\n')) {
    const [, controllers, path] = /^\d+:([^:]*):(.*)$/.exec(line) ?? [];
    if (controllers === undefined || path === undefined) continue;
    for (const group of selfAndAncestors(path)) {
      if (controllers === '') {
        cores = Math.min(cores, version2Quota(join(mount, group)));
      } else if (controllers.split(',').includes('cpu')) {
        cores = Math.min(cores, version1Quota(join(mount, 'cpu', group)));
      }
    }
  }
  return cores;
}

function selfAndAncestors(path: string): string[] {
  const names = path.split('/');
  return names.map((_, depth) => names.slice(0, depth + 1).join('/'));
}

function version2Quota(folder: string): number {
  const [quota, period] = read(join(folder, 'cpu.max')).split(' ');
  return share(quota, period);
}

function version1Quota(folder: string): number {
  return share(read(join(folder, 'cpu.cfs_quota_us')), read(join(folder, 'cpu.cfs_period_us')));
}

/** A group with no quota has "max", -1 or no file. */
function share(quota?: string, period?: string): number {
  const cores = Number(quota) / Number(period);
  return cores > 0 ? cores : Number.POSITIVE_INFINITY;
}

function read(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
