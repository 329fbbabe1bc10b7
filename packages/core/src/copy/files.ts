// The two calls through which file formats reach the copy path.
import { isUint8Array } from 'node:util/types';
import { checkCount, checkFunction, checkOptions, listOf } from '../checks.js';
import { arrayElementWidth, checkDType, type DType, dtypeWidth } from '../dtype.js';
import { asBackendError, FerryError, fromBackend, invalid } from '../errors.js';
import { checkStrided, type Layout, rowMajorStrides } from '../layout/layout.js';
import { asyncCall, type Call, claimOf, runAsync } from '../order/call.js';
import type { Claim } from '../order/operation.js';
import { breathe, NEXT_TURN, type Steps } from '../order/task.js';
import { META } from '../runtime/device.js';
import { borrow } from '../tensor/borrow.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { Checksums, type EntryHeader } from './checksums.js';
import { FileEnd, HostEnd } from './ends.js';
import {
  type ByteReader,
  type ByteWriter,
  fileReader,
  fileWriter,
  type Medium,
  memoryReader,
  type Range,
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
  /** Only for writing to a file. Small entries with only their headers between share a write. */
  readonly header?: EntryHeader | undefined;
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
  readonly header: EntryHeader | undefined;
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
  const medium = bytes
    ? memoryReader(bytes.address)
    : readerOf(source as number | ByteReader, parts);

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
  const medium = writerOf(sink, parts);
  if (parts.some(({ bigEndian }) => bigEndian))
    throw invalid(call.operation, 'it writes only little-endian');
  const hasHeaders = parts.some(({ header }) => header);
  if (hasHeaders && medium.sequential) throw invalid(call.operation, 'a stream takes no headers');
  const checksums = options.crc32 || hasHeaders ? new Checksums(medium) : undefined;

  const legFor = ({ tensor, file, position, header }: Part): Leg | undefined => {
    checkIntact(tensor);
    const plan = planLayouts(call.operation, file, tensor);
    const { start, end, rowMajor } = file.layout;
    const width = dtypeWidth(file.dtype);
    const writer = checksums?.add(
      position + start * width,
      position + end * width,
      rowMajor,
      header,
    );
    if (!plan) return undefined;
    const dst = new FileEnd(writer ?? medium, position + plan.dstShift);
    return { dst, src: srcEnd(call, tensor, plan), plan };
  };
  const reads = parts.map(({ tensor }) => spanOf(tensor));
  const claim = claimOf(call.context, [], reads);
  await run(call, claim, options, (progress) =>
    thenHeaders(moveParts(call, parts, legFor, progress, 'write'), checksums),
  );
  return options.crc32 && checksums ? checksums.values : [];
}

function* thenHeaders(steps: Steps, checksums: Checksums | undefined): Steps {
  yield* steps;
  if (checksums) yield* checksums.writeHeaders();
}

const readerOf = (source: number | ByteReader, parts: readonly Part[]): Medium =>
  typeof (source as ByteReader)?.read === 'function'
    ? streamReader(source as ByteReader, rangeOf(parts))
    : fileReader(checkCount('readInto', 'the file descriptor', source as number), rangeOf(parts));

function rangeOf(parts: readonly Part[]): Range {
  const range = { start: Infinity, end: 0, used: 0 };
  for (const { file, position } of parts) {
    const width = dtypeWidth(file.dtype);
    range.start = Math.min(range.start, position + file.layout.start * width);
    range.end = Math.max(range.end, position + file.layout.end * width);
    range.used += file.layout.numel * width;
  }
  return range;
}

const writerOf = (sink: number | ByteWriter, parts: readonly Part[]): Medium =>
  typeof (sink as ByteWriter)?.write === 'function'
    ? streamWriter(sink as ByteWriter, rangeOf(parts))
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
    else tensor.memory.checkWritable(operation);
    const dtype = checkDType(operation, entry.dtype ?? tensor.dtype);
    const width = dtypeWidth(dtype);
    const layout = layoutInFile(operation, tensor.layout, entry.strides, width);
    const { header } = entry;
    const position = checkCount(operation, 'position', entry.position);
    const before = header ? checkCount(operation, "the header's length", header.length) : 0;
    checkCount(operation, 'the first byte', position + layout.start * width - before);
    checkCount(operation, 'the last byte', position + layout.end * width);
    const file = layout === tensor.layout && dtype === tensor.dtype ? tensor : { layout, dtype };
    return { tensor, file, position, bigEndian: entry.byteOrder === 'big', header };
  });

function layoutInFile(
  operation: string,
  own: Layout,
  strides: FileEntry['strides'],
  width: number,
) {
  if (!strides && own.rowMajor && own.offset === 0) return own;
  return checkStrided(operation, own.shape, strides ?? rowMajorStrides(own.shape), 0, width);
}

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
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index];
    if (breathe(index)) yield NEXT_TURN;
    const { driver } = part.tensor.memory.device;
    if (driver) yield driver.prepareFlat();
    const leg = legFor(part);
    if (!leg) continue;
    if (!leg.plan.flat) yield driver?.prepare();
    moving.push(part);
    legs.push(leg);
  }
  const widths = moving.map(({ file }) => dtypeWidth(file.dtype));
  progress.total = legs.reduce((sum, { plan }, index) => sum + plan.count * widths[index], 0);
  const begun = new Uint8Array(legs.length);
  try {
    yield* transfer(call, legs, {
      checkAbort: () => progress.rethrow(),
      onWrite: (leg) => {
        begun[leg] = 1;
      },
      onProgress: (leg, elements) => progress.add(elements * widths[leg]),
    });
  } catch (thrown) {
    const foreign = asBackendError(thrown).code === 'BAD_FILE' && !(thrown instanceof FerryError);
    const error = foreign ? fromBackend(call.operation, thrown, 'BAD_FILE') : thrown;
    const spoiled = way === 'read' ? moving.filter((_, leg) => begun[leg]) : [];
    for (const { tensor } of spoiled) markDamaged(tensor, error);
    throw error;
  }
  if (way === 'read') for (const { tensor } of moving) markWritten(tensor);
}
