// Brings stored tensors into memory. Views of one storage that go to the same device and dtype are
// read as one run of elements and viewed again, so they stay tied and keep their strides.
import {
  type DeviceLike,
  deviceAsync,
  dtypeWidth,
  emptyAll,
  type FileEntry,
  readInto,
  type Tensor,
} from '@tensorferry/core';
import type { TransferOptions } from './arguments.js';
import { Batch } from './batch.js';
import { checkMaxBytes, type Target } from './choices.js';
import { byteCount } from './format.js';
import type { Source } from './source.js';
import { readFrom, type StoredBytes, type StoredTensor, type Stream } from './stored.js';

export interface Request extends Target {
  readonly stored: StoredTensor;
}

/** The elements [start, end) of a storage, which one or more views need. */
interface Run extends Request {
  start: number;
  end: number;
  /** The elements of its largest view, which a stride of 0 can make more than its own. */
  expanded: number;
}

/** Core holds about 3 KB of plans for each entry of a call, until that call ends. */
const ENTRIES_PER_CALL = 2048;

/** An owner for each request: all of them, or none. */
export async function readTensors(
  requests: readonly Request[],
  maxBytes: number,
  options: TransferOptions,
): Promise<Tensor[]> {
  const runOfRequest = await planRuns(requests);
  const runs = [...new Set(runOfRequest)];
  checkMaxBytes(bytesOf(runs), maxBytes);
  options.signal?.throwIfAborted();
  const memory = await emptyAll(
    runs.map(({ start, end, dtype, device }) => ({ shape: [end - start], dtype, device })),
  );
  try {
    const memoryOfRun = new Map(runs.map((run, index) => [run, memory[index]]));
    await fill(memoryOfRun, options);
    return requests.map(({ stored: { shape, strides, offset, end } }, index) => {
      const run = runOfRequest[index];
      const start = end === 0 ? 0 : offset - run.start;
      return (memoryOfRun.get(run) as Tensor).asStrided(shape, strides, start).retain();
    });
  } finally {
    for (const tensor of memory) tensor.dispose();
  }
}

async function planRuns(requests: readonly Request[]): Promise<Run[]> {
  // 'cuda' and 'cuda:0' may be one device, and tensors sent to both must stay tied.
  const devices = new Map<DeviceLike, DeviceLike>();
  for (const { device } of requests) {
    if (!devices.has(device)) devices.set(device, await deviceAsync(device));
  }
  const runsOfStorage = new Map<StoredBytes, Run[]>();
  return requests.map(({ stored, dtype, device: like }) => {
    const device = devices.get(like) ?? like;
    const expanded = byteCount(stored) / dtypeWidth(stored.dtype);
    const own = { stored, device, dtype, start: stored.offset, end: stored.end, expanded };
    if (stored.end === 0) return own;
    const runs = runsOfStorage.get(stored.storage) ?? [];
    const run = runs.find(
      (run) => run.device === device && run.dtype === dtype && run.stored.dtype === stored.dtype,
    );
    if (!run) {
      runsOfStorage.set(stored.storage, [...runs, own]);
      return own;
    }
    run.start = Math.min(run.start, own.start);
    run.end = Math.max(run.end, own.end);
    run.expanded = Math.max(run.expanded, expanded);
    return run;
  });
}

function bytesOf(runs: readonly Run[]): number {
  let needed = 0;
  for (const { stored, start, end, expanded, dtype, device } of runs) {
    if (String(device) === 'meta') continue;
    // What comes before a run must be inflated too.
    const skipped = 'open' in stored.storage.source ? start * dtypeWidth(stored.dtype) : 0;
    needed += skipped + Math.max(end - start, expanded) * dtypeWidth(dtype);
  }
  return needed;
}

async function fill(memoryOfRun: Map<Run, Tensor>, options: TransferOptions): Promise<void> {
  const entriesOfSource = new Map<Source | Stream, FileEntry[]>();
  let total = 0;
  for (const [{ stored, start, device }, tensor] of memoryOfRun) {
    if (tensor.numel === 0 || String(device) === 'meta') continue;
    const { dtype, storage } = stored;
    const position = storage.position + start * dtypeWidth(dtype);
    const entries = entriesOfSource.get(storage.source) ?? [];
    entries.push({ tensor, position, dtype, byteOrder: storage.byteOrder });
    entriesOfSource.set(storage.source, entries);
    total += tensor.numel * dtypeWidth(dtype);
  }
  const batch = new Batch(total, options);
  for (const [source, entries] of entriesOfSource) {
    entries.sort((a, b) => a.position - b.position);
    // Runs of one storage may overlap, and a stream cannot go back.
    const step = 'handle' in source ? ENTRIES_PER_CALL : 1;
    for (let first = 0; first < entries.length; first += step) {
      const group = entries.slice(first, first + step);
      await readFrom(source, (from) => readInto(group, from, batch.part()));
    }
  }
  options.signal?.throwIfAborted();
}
