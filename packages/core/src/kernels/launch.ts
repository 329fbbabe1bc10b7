// A launch whose arguments have been checked, on its way through the same queues as a copy.
import type { CompiledKernel, DeviceArgument, LaunchSizes } from '../contract/kernels.js';
import { checkIntact, checkStillFits, type Region } from '../copy/region.js';
import { spanOf, trackOf } from '../copy/span.js';
import { dtypeWidth } from '../dtype.js';
import { type Call, completion, runAsync, runBlocking } from '../order/call.js';
import { type Claim, nothingIsQueued } from '../order/operation.js';
import type { Steps } from '../order/task.js';
import { allOf, type Track } from '../order/timeline.js';
import { laneOf } from '../runtime/context.js';
import type { Device } from '../runtime/device.js';
import type { Program } from './program.js';

/** A tensor is a region until its turn comes, since a resize may yet move it. */
export type Operand = Region | null | number | bigint;

export interface Launch {
  readonly program: Program;
  readonly device: Device;
  readonly sizes: LaunchSizes;
  readonly operands: readonly Operand[];
  readonly writes: readonly Region[];
  readonly reads: readonly Region[];
}

export function launch(call: Call, request: Launch): void {
  if (nothingIsQueued()) submit(call, request, request.program.on(call.operation, request.device));
  else runBlocking(call, claimFor(call, request), launchSteps(call, request));
}

export async function launchAsync(call: Call, request: Launch): Promise<void> {
  await runAsync(call, claimFor(call, request), launchSteps(call, request));
  await completion(call, request.device);
}

/** It names the stream itself, since a kernel may have no tensors to tell it by. */
const claimFor = ({ context }: Call, { device, writes, reads }: Launch): Claim => ({
  writes: writes.map(spanOf),
  reads: [...reads.map(spanOf), laneOf(context, device)],
});

function* launchSteps(call: Call, request: Launch): Steps {
  const kernel = yield* request.program.obtain(call.operation, request.device);
  call.signal?.throwIfAborted();
  submit(call, request, kernel);
}

function submit(call: Call, request: Launch, kernel: CompiledKernel): void {
  const { device, sizes, operands, writes, reads } = request;
  const args = operands.map((operand) =>
    typeof operand === 'object' && operand ? placeOf(call, operand) : operand,
  );
  laneOf(call.context, device).submit('launch', trackOfAll(writes), trackOfAll(reads), (stream) =>
    kernel.launch(sizes, args, stream),
  );
}

/** A kernel may read what it writes, and may write only part of it, so it heals no failed write. */
function placeOf(call: Call, region: Region): DeviceArgument {
  const { memory, layout, dtype } = region;
  const width = dtypeWidth(dtype);
  checkStillFits(call, region, width);
  checkIntact(region);
  return memory.place(layout.offset * width);
}

const trackOfAll = (regions: readonly Region[]): Track | undefined =>
  regions.length === 1 ? trackOf(regions[0]) : allOf(regions.map(trackOf));
