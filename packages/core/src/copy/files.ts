// The two calls through which file formats reach the copy path.
import { isUint8Array } from 'node:util/types';
import { checkCount, checkFunction, checkOptions } from '../checks.js';
import { checkDType, type DType, dtypeWidth } from '../dtype.js';
import { asBackendError, FerryError, fromBackend } from '../errors.js';
import { checkStrided, rowMajorStrides } from '../layout/layout.js';
import { asyncCall, type Call, claimOf } from '../order/call.js';
import { type Claim, enqueue } from '../order/operation.js';
import { breathe, type Steps } from '../order/task.js';
import { META } from '../runtime/device.js';
import { borrow } from '../tensor/borrow.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { FileEnd, HostEnd } from './ends.js';
import { Progress } from './progress.js';
import {
  checkHasData,
  checkIntact,
  dstEnd,
  markDamaged,
  markWritten,
  planLayouts,
  type Region,
  srcEnd,
} from './region.js';
import type { Leg } from './route.js';
import { transfer } from './transfer.js';

/** Bytes of a file, seen as a view with the tensor's shape. */
export interface FileEntry {
  readonly tensor: Tensor;
  /** Of index 0, in bytes. */
  readonly position: number;
  /** The tensor's by default. */
  readonly dtype?: DType | undefined;
  /** In elements; row-major by default. */
  readonly strides?: readonly number[] | undefined;
}

export interface FileOptions {
  readonly signal?: AbortSignal | undefined;
  /** Counts the file's bytes. If it throws, the transfer stops with that error. */
  readonly onProgress?: ((done: number, total: number) => void) | undefined;
}

interface Part {
  readonly tensor: Region;
  readonly file: Omit<Region, 'memory'>;
  readonly position: number;
}

/** Fills tensors from a file descriptor or from bytes. They must not overlap each other or the bytes. */
export async function readInto(
  entries: Iterable<FileEntry>,
  source: number | Uint8Array,
  options: FileOptions = {},
): Promise<void> {
  const call = callOf('readInto', options);
  const parts = partsOf(call, entries).filter(({ tensor }) => tensor.memory.device !== META);
  const bytes = isUint8Array(source) ? borrow(call.operation, source) : undefined;
  if (bytes) checkWithin(parts, bytes.nbytes);
  else checkCount(call.operation, 'the file descriptor', source as number);

  const legFor = ({ tensor, file, position }: Part): Leg | undefined => {
    const plan = planLayouts(call.operation, tensor, file);
    if (!plan) return undefined;
    const origin = position + plan.srcShift;
    const src = bytes ? new HostEnd(bytes.memory, origin) : new FileEnd(source as number, origin);
    return { dst: dstEnd(tensor, plan, call.context), src, plan };
  };
  const writes = parts.map(({ tensor }) => tensor.memory);
  const claim = claimOf(call.context, writes, bytes ? [bytes.memory] : []);
  await run(claim, options, (progress) => moveParts(call, parts, legFor, progress, 'read'));
}

/** Writes tensors as they are at the call, whatever is done to them while it runs. */
export async function writeFrom(
  entries: Iterable<FileEntry>,
  sink: number,
  options: FileOptions = {},
): Promise<void> {
  const call = callOf('writeFrom', options);
  const parts = partsOf(call, entries);
  checkCount(call.operation, 'the file descriptor', sink);
  for (const { tensor } of parts) checkHasData(call.operation, tensor.memory);

  const legFor = ({ tensor, file, position }: Part): Leg | undefined => {
    checkIntact(tensor);
    const plan = planLayouts(call.operation, file, tensor);
    if (!plan) return undefined;
    const dst = new FileEnd(sink, position + plan.dstShift);
    return { dst, src: srcEnd(tensor, plan, call.context), plan };
  };
  const reads = parts.map(({ tensor }) => tensor.memory);
  const claim = claimOf(call.context, [], reads);
  await run(claim, options, (progress) => moveParts(call, parts, legFor, progress, 'write'));
}

function callOf(operation: string, options: FileOptions): Call {
  checkOptions(operation, options, ['signal', 'onProgress']);

  if (options.onProgress !== undefined) checkFunction(operation, options.onProgress);
  return asyncCall(operation, options.signal);
}

const partsOf = ({ operation }: Call, entries: Iterable<FileEntry>): Part[] =>
  Array.from(entries, (entry) => {
    const tensor = checkTensor(operation, entry.tensor).region(operation);
    const { shape } = tensor.layout;
    const dtype = checkDType(operation, entry.dtype ?? tensor.dtype);
    const width = dtypeWidth(dtype);
    const layout = checkStrided(
      operation,
      shape,
      entry.strides ?? rowMajorStrides(shape),
      0,
      width,
    );
    const position = checkCount(operation, 'position', entry.position);
    checkCount(operation, 'the first byte', position + layout.start * width);
    checkCount(operation, 'the last byte', position + layout.end * width);
    return { tensor, file: { layout, dtype }, position };
  });

function checkWithin(parts: readonly Part[], nbytes: number): void {
  for (const { file, position } of parts) {
    const end = position + file.layout.end * dtypeWidth(file.dtype);
    if (end <= nbytes) continue;
    const problem = `a tensor ends at byte ${end}, but there are only ${nbytes}`;
    throw new FerryError('BAD_FILE', `readInto: ${problem}; the file may be cut short`);
  }
}

async function run(claim: Claim, options: FileOptions, steps: (progress: Progress) => Steps) {
  const progress = new Progress(options.onProgress);
  await enqueue(claim, steps(progress)).promise();
  progress.rethrow();
}

function* moveParts(
  call: Call,
  parts: readonly Part[],
  legFor: (part: Part) => Leg | undefined,
  progress: Progress,
  way: 'read' | 'write',
): Steps {
  const moving: Part[] = [];
  const legs: Leg[] = [];
  for (const [index, part] of parts.entries()) {
    yield breathe(index);
    yield part.tensor.memory.device.driver?.prepare();
    const leg = legFor(part);
    if (!leg) continue;
    moving.push(part);
    legs.push(leg);
  }
  const widths = moving.map(({ file }) => dtypeWidth(file.dtype));
  progress.total = legs.reduce((sum, { plan }, index) => sum + plan.count * widths[index], 0);
  const begun = new Set<number>();
  try {
    yield* transfer(call, legs, {
      checkAbort: () => progress.rethrow(),
      onWrite: (leg) => begun.add(leg),
      onProgress: (leg, elements) => progress.add(elements * widths[leg]),
    });
  } catch (thrown) {
    const foreign = asBackendError(thrown).code === 'BAD_FILE' && !(thrown instanceof FerryError);
    const error = foreign ? fromBackend(call.operation, thrown, 'BAD_FILE') : thrown;
    if (way === 'read') for (const leg of begun) markDamaged(moving[leg].tensor, error);
    throw error;
  }
  if (way === 'read') for (const { tensor } of moving) markWritten(tensor);
}
