import type { BackendReport } from '@tensorferry/core';

export interface Machine {
  readonly version: string;
  readonly node: string;
  readonly platform: string;
  readonly backends: readonly BackendReport[];
}

export function describeMachine({ version, node, platform, backends }: Machine): string {
  const heading = `tensorferry ${version}, Node ${node}, ${platform}`;
  return [heading, ...backends.map(describeBackend)].join('\n\n');
}

function describeBackend({ type, deviceCount, devices, notes, problem }: BackendReport): string {
  const rows = [
    ...devices.map((text, index) => [`device ${index}`, text]),
    ...notes.map((text) => ['note', text]),
    ...(problem ? [['cause', problem.cause]] : []),
    ...(problem?.cure ? [['cure', problem.cure]] : []),
  ];
  const width = Math.max(0, ...rows.map(([label]) => label.length));
  const lines = rows.flatMap(([label, text]) =>
    text.split('\n').map((line, index) => `  ${(index ? '' : label).padEnd(width)}  ${line}`),
  );
  const count = deviceCount === 1 ? '1 device' : `${deviceCount || 'no'} devices`;
  return [`${type}: ${count}`, ...lines].join('\n');
}
