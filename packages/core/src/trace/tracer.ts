// What the rest of core reports to while a trace runs. With none, each report is one test for undefined.

import type { HostJob } from '../contract/host.js';
import type { Plan } from '../copy/plan.js';
import type { Account } from '../memory/segments.js';
import type { Lane } from '../order/lane.js';

export type Details = Readonly<Record<string, unknown>>;

export interface Tracer {
  /** Something on the host that may overlap others. Returns the way to end it. */
  begin(name: string, category: 'transfer' | 'wait'): (details?: Details) => void;
  /** Runs `submit`, which queues one piece of work on the lane. */
  submit<T>(lane: Lane, name: string, submit: () => T): T;
  /** Starts one copy on the host's threads. */
  hostCopy(plan: Plan, dst: number, src: number): HostJob;
  /** A change to an account, which is already made. */
  memory(name: 'allocate' | 'free' | 'reserve' | 'release', account: Account, nbytes: number): void;
}

export let tracer: Tracer | undefined;

export function setTracer(next: Tracer | undefined): void {
  tracer = next;
}
