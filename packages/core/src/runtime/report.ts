import type { BackendDescription } from '../contract/backend.js';
import { asBackendError } from '../errors.js';
import { host } from './container.js';
import { type Problem, problemOf } from './platform.js';
import { platforms } from './registry.js';

export interface BackendReport extends BackendDescription {
  readonly type: string;
  readonly deviceCount: number;
  readonly problem?: Problem;
}

/** The state of each backend. It starts them all, and a broken one does not hide the others. */
export async function backendReports(): Promise<BackendReport[]> {
  for (const platform of platforms()) await platform.prepare()?.promise();
  return [
    report('cpu', () => ({ ...host().describe(), deviceCount: 1 })),
    ...platforms().map(({ backend, devices, problem }) =>
      report(backend.type, () =>
        problem
          ? { deviceCount: 0, problem }
          : { devices: devices.map(String), ...backend.describe?.(), deviceCount: devices.length },
      ),
    ),
  ];
}

function report(type: string, describe: () => Partial<BackendReport>): BackendReport {
  const blank = { type, deviceCount: 0, devices: [], notes: [] };
  try {
    return { ...blank, ...describe() };
  } catch (error) {
    return { ...blank, problem: problemOf(asBackendError(error).cause ?? error) };
  }
}
