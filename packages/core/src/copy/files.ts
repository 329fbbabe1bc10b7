// The two calls through which file formats reach the copy path.
import { isUint8Array } from 'node:util/types';
import { checkCount, checkFunction, checkOptions, listOf } from '../checks.js';
import { arrayElementWidth, checkDType, type DType, dtypeWidth } from '../dtype.js';
import { asBackendError, FerryError, fromBackend, invalid } from '../errors.js';
import { checkStrided, rowMajorStrides } from '../layout/layout.js';
import { asyncCall, type Call, claimOf, runAsync } from '../order/call.js';
import type { Claim } from '../order/operation.js';
import { breathe, type Steps } from '../order/task.js';
import { META } from '../runtime/device.js';
import { borrow } from '../tensor/borrow.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { FileEnd, HostEnd } from './ends.js';
import {
  type ByteReader,
  type ByteWriter,
  checksumming,
  fileReader,
  fileWriter,
  type Medium,
  memoryReader,
  streamReader,
  streamWriter,
  swapping,
} from './media.js';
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
import { spanOf } from './span.js';
import { transfer } from './transfer.js';

/** Bytes of a file, seen as a view with the tensor's shape. */
export interface FileEntry {
  readonly tensor: Tensor;
  /** What errors about this entry start with, such as `save: tensor 'bias'`. */
  readonly name?: string | undefined;
  /** Of index 0, in bytes. */
  readonly position: number;
  /** The tensor's by default. */
  readonly dtype?: DType | undefined;
  /** In elements; row-major by default. */
  readonly strides?: readonly number[] | undefined;
  /** Only for reading; little-endian by default. */
  readonly byteOrder?: 'little' | 'big' | undefined;
}

export interface FileOptions {
  readonly signal?: AbortSignal | undefined;
  /** Counts the file's bytes. If it throws, the transfer stops with that error. */
  readonly onProgress?: ((done: number, total: number) => void) | undefined;
}

export interface WriteOptions extends FileOptions {
  /** Resolve to the CRC-32 of each entry's bytes. */
  readonly crc32?: boolean | undefined;
}

interface Part {
  readonly tensor: Region;
  readonly file: Omit<Region, 'memory'>;
  readonly position: number;
  readonly bigEndian: boolean;
}

/** Fills tensors from a file descriptor, bytes or a stream. They must not overlap each other or the bytes. */
export async function readInto(
  entries: Iterable<FileEntry>,
  source: number | Uint8Array | ByteReader,
  options: FileOptions = {},
): Promise<void> {
  const call = callOf('readInto', options, []);
  const parts = partsOf(call, entries, false).filter(({ tensor }) => tensor.memory.device !== META);
  const bytes = isUint8Array(source) ? borrow(call.operation, source) : undefined;
  if (bytes) checkWithin(parts, bytes.nbytes);
  const medium = bytes ? memoryReader(bytes.address) : readerOf(source as number | ByteReader);

  const legFor = ({ tensor, file, position, bigEndian }: Part): Leg | undefined => {
    const plan = planLayouts(call.operation, tensor, file);
    if (!plan) return undefined;
    const origin = position + plan.srcShift;
    const unit = bigEndian ? arrayElementWidth(file.dtype) : 1;
    const reader = unit === 1 ? medium : swapping(medium, unit as 2 | 4 | 8);
    const src = bytes && unit === 1 ? new HostEnd(bytes, origin) : new FileEnd(reader, origin);
    return { dst: dstEnd(call, tensor, plan), src, plan };
  };
  const writes = parts.map(({ tensor }) => spanOf(tensor));
  const claim = claimOf(call.context, writes, bytes ? [bytes] : []);
  await run(call, claim, options, (progress) => moveParts(call, parts, legFor, progress, 'read'));
}

/** Writes tensors as they are at the call, whatever is done to them while it runs. */
export async function writeFrom(
  entries: Iterable<FileEntry>,
  sink: number | ByteWriter,
  options: WriteOptions = {},
): Promise<number[]> {
  const call = callOf('writeFrom', options, ['crc32']);
  const parts = partsOf(call, entries, true);
  const medium = writerOf(sink);
  if (parts.some(({ bigEndian }) => bigEndian))
    throw invalid(call.operation, 'it writes only little-endian');
  const sums = new Map(options.crc32 ? parts.map((part) => [part, { value: 0 }]) : []);

  const legFor = (part: Part): Leg | undefined => {
    const { tensor, file, position } = part;
    checkIntact(tensor);
    const plan = planLayouts(call.operation, file, tensor);
    if (!plan) return undefined;
    const sum = sums.get(part);
    const dst = new FileEnd(sum ? checksumming(medium, sum) : medium, position + plan.dstShift);
    return { dst, src: srcEnd(call, tensor, plan), plan };
  };
  const reads = parts.map(({ tensor }) => spanOf(tensor));
  const claim = claimOf(call.context, [], reads);
  await run(call, claim, options, (progress) => moveParts(call, parts, legFor, progress, 'write'));
  return Array.from(sums.values(), ({ value }) => value);
}

const readerOf = (source: number | ByteReader): Medium =>
  typeof (source as ByteReader)?.read === 'function'
    ? streamReader(source as ByteReader)
    : fileReader(checkCount('readInto', 'the file descriptor', source as number));

const writerOf = (sink: number | ByteWriter): Medium =>
  typeof (sink as ByteWriter)?.write === 'function'
    ? streamWriter(sink as ByteWriter)
    : fileWriter(checkCount('writeFrom', 'the file descriptor', sink as number));

function callOf(operation: string, options: FileOptions, more: string[]): Call {
  checkOptions(operation, options, ['signal', 'onProgress', ...more]);
  if (options.onProgress !== undefined) checkFunction(operation, options.onProgress);
  return asyncCall(operation, options.signal);
}

const partsOf = (call: Call, entries: Iterable<FileEntry>, needsData: boolean): Part[] =>
  listOf(call.operation, entries).map((entry) => {
    const operation = entry.name ?? call.operation;
    const tensor = checkTensor(operation, entry.tensor).region(operation);
    if (needsData) checkHasData(operation, tensor.memory);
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
    return { tensor, file: { layout, dtype }, position, bigEndian: entry.byteOrder === 'big' };
  });

function checkWithin(parts: readonly Part[], nbytes: number): void {
  for (const { file, position } of parts) {
    const end = position + file.layout.end * dtypeWidth(file.dtype);
    if (end <= nbytes) continue;
    const problem = `a tensor ends at byte ${end}, but there are only ${nbytes}`;
    throw new FerryError('BAD_FILE', `readInto: ${problem}; the file may be cut short`);
  }
}

async function run(
  call: Call,
  claim: Claim,
  options: FileOptions,
  steps: (progress: Progress) => Steps,
) {
  const progress = new Progress(options.onProgress);
  await runAsync(call, claim, steps(progress));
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
