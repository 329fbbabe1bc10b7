// Brings stored tensors into memory. Views of one storage that go to the same device and dtype are
// read as one run of elements and viewed again, so they stay tied and keep their strides.
import {
  type Device,
  type DeviceLike,
  type DType,
  dtypeWidth,
  emptyAll,
  type Tensor,
} from '@tensorferry/core';
import type { TransferOptions } from './arguments.js';
import { checkMaxBytes, type Target } from './choices.js';
import { deviceOf } from './device.js';
import { Filling } from './filling.js';
import { byteCount } from './format.js';
import type { StoredBytes, StoredTensor } from './stored.js';
import { forEachInTurns } from './turns.js';

export interface Request extends Target {
  readonly stored: StoredTensor;
}

/** The elements [start, end) of a storage, which one or more views need. */
interface Run extends Request {
  readonly device: Device;
  /** Among all runs. */
  readonly index: number;
  start: number;
  end: number;
  /** The elements of its largest view, which a stride of 0 can make more than its own. */
  expanded: number;
  /** Its one view's, if that is row-major and so can be the run's own tensor. Otherwise flat. */
  shape: readonly number[];
  needsViews: boolean;
  /** Another run of the same storage. */
  readonly sibling: Run | undefined;
}

/** An owner for each request: all of them, or none. */
export async function readTensors(
  requests: readonly Request[],
  maxBytes: number,
  options: TransferOptions,
): Promise<Tensor[]> {
  const { runs, runOfRequest } = await planRuns(requests);
  checkMaxBytes(bytesOf(runs), maxBytes);
  options.signal?.throwIfAborted();
  const memory = await emptyAll(runs);
  const owners: Tensor[] = [];
  try {
    const filling = new Filling();
    await forEachInTurns(runs, ({ stored, start }, index) =>
      filling.add(memory[index], stored, start),
    );
    await filling.run(options);
    await forEachInTurns(requests, ({ stored: { shape, strides, offset, end } }, index) => {
      const run = runOfRequest[index];
      const [whole, start] = [memory[run.index], end === 0 ? 0 : offset - run.start];
      owners.push(run.needsViews ? whole.asStrided(shape, strides, start).retain() : whole);
    });
  } catch (error) {
    for (const tensor of [...owners, ...memory]) tensor.dispose();
    throw error;
  }
  for (const { needsViews, index } of runs) if (needsViews) memory[index].dispose();
  return owners;
}

async function planRuns(requests: readonly Request[]) {
  // 'cuda' and 'cuda:0' may be one device, and tensors sent to both must stay tied.
  const devices = new Map<DeviceLike, Device>();
  for (const { device } of requests) {
    if (!devices.has(device)) devices.set(device, await deviceOf(device));
  }
  const latestRuns = new Map<StoredBytes, Run>();
  const runs: Run[] = [];
  const runOfRequest: Run[] = [];
  await forEachInTurns(requests, ({ stored, dtype, device: like }) => {
    const device = devices.get(like) as Device;
    const latest = stored.end === 0 ? undefined : latestRuns.get(stored.storage);
    let run = latest;
    while (run && !(run.device === device && run.dtype === dtype && sameDType(run, stored))) {
      run = run.sibling;
    }
    if (run) widen(run, stored);
    else {
      run = runOf(stored, device, dtype, runs.length, latest);
      runs.push(run);
      if (stored.end > 0) latestRuns.set(stored.storage, run);
    }
    runOfRequest.push(run);
  });
  return { runs, runOfRequest };
}

const sameDType = (run: Run, stored: StoredTensor) => run.stored.dtype === stored.dtype;
const elementsOf = (stored: StoredTensor) => byteCount(stored) / dtypeWidth(stored.dtype);

function runOf(
  stored: StoredTensor,
  device: Device,
  dtype: DType,
  index: number,
  sibling: Run | undefined,
): Run {
  const { offset: start, end } = stored;
  const needsViews = !stored.hasRowMajorStrides;
  const shape = needsViews ? [end - start] : stored.shape;
  const expanded = elementsOf(stored);
  return { stored, device, dtype, index, start, end, expanded, shape, needsViews, sibling };
}

function widen(run: Run, stored: StoredTensor): void {
  run.start = Math.min(run.start, stored.offset);
  run.end = Math.max(run.end, stored.end);
  run.expanded = Math.max(run.expanded, elementsOf(stored));
  run.shape = [run.end - run.start];
  run.needsViews = true;
}

function bytesOf(runs: readonly Run[]): number {
  let needed = 0;
  for (const { stored, start, end, expanded, dtype, device } of runs) {
    if (device.type === 'meta') continue;
    // What comes before a run must be inflated too.
    const skipped = 'open' in stored.storage.source ? start * dtypeWidth(stored.dtype) : 0;
    needed += skipped + Math.max(end - start, expanded) * dtypeWidth(dtype);
  }
  return needed;
}
