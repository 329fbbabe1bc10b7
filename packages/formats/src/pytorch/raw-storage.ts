// PyTorch's raw storage frame: a count of elements, which may be left out, and then the bytes. It
// is read and written at the descriptor's own position, so frames can follow one another in a pipe.
import { fstat } from 'node:fs';
import { promisify } from 'node:util';
import {
  type ByteReader,
  type Device,
  type DeviceLike,
  emptyAll,
  FerryError,
  fromBuffer,
  readInto,
  Storage,
  Tensor,
  writeFrom,
} from '@tensorferry/core';
import {
  checkOptions,
  type Rules,
  showValue,
  TRANSFER_RULES,
  type TransferOptions,
} from '../arguments.js';
import { DEVICE_RULE } from '../choices.js';
import { readExactly } from '../chunks.js';
import { deviceOf } from '../device.js';
import { attribute, badFile, invalid } from '../messages.js';
import { readerOf, writerOf } from './descriptor.js';
import { COUNT_BYTES } from './spec.js';

export interface WriteStorageOptions extends TransferOptions {
  /** The bytes in each of the elements that the frame counts. */
  readonly elementSize: number;
  /** Whether the frame starts with its count. The default is true. */
  readonly saveSize?: boolean | undefined;
}

export interface ReadStorageOptions extends WriteStorageOptions {
  /** Where a new tensor goes. The default is `'cpu'`. */
  readonly device?: DeviceLike | undefined;
  /** Memory to fill in place of a new tensor: a storage or a contiguous tensor of the frame's size. */
  readonly into?: Storage | Tensor | undefined;
}

const WRITE_RULES: Rules<WriteStorageOptions> = {
  elementSize: ['a whole number above 0', (value) => Number.isInteger(value) && Number(value) > 0],
  saveSize: ['true or false', (value) => typeof value === 'boolean'],
  ...TRANSFER_RULES,
};

const READ_RULES: Rules<ReadStorageOptions> = {
  ...WRITE_RULES,
  device: DEVICE_RULE,
  into: [
    'a storage or a contiguous tensor',
    (value) => value instanceof Storage || (value instanceof Tensor && value.isContiguous()),
  ],
};

/** Writes a storage, from any device, as it is at the call. */
export function writeStorage(
  fd: number,
  storage: Storage,
  options: WriteStorageOptions,
): Promise<void> {
  return withDescriptor('writeStorage', fd, async () => {
    if (!(storage instanceof Storage)) {
      throw invalid(`expected a tensor's storage, not ${showValue(storage)}`);
    }
    const { elementSize, saveSize = true, signal, onProgress } = checked(options, WRITE_RULES);
    const count = Buffer.alloc(COUNT_BYTES);
    count.writeBigUInt64LE(BigInt(elementsIn(storage.nbytes, elementSize)));
    const start = saveSize ? COUNT_BYTES : 0;
    // One call writes both, so that a storage that cannot be read writes nothing.
    using head = fromBuffer(count);
    const entries = [
      { tensor: head.narrow(0, 0, start), position: 0 },
      { tensor: storage.bytes(), position: start },
    ];
    await writeFrom(entries, writerOf(fd, signal), {
      signal,
      onProgress: (done, total) => done > start && onProgress?.(done - start, total - start),
    });
  });
}

/** Reads one frame, and not a byte more. The result is an owner that belongs to no `scope`. */
export function readStorage(fd: number, options: ReadStorageOptions): Promise<Tensor<'uint8'>> {
  return withDescriptor('readStorage', fd, async () => {
    const {
      elementSize,
      saveSize = true,
      device,
      into,
      ...transfer
    } = checked(options, READ_RULES);
    if (into && device) throw invalid('give into or device, not both');
    if (!into && !saveSize) throw invalid('a frame with no count needs into, to know its size');
    const reader = readerOf(fd, transfer.signal);
    const tensor = into
      ? bytesOf(into).retain()
      : await allocateFrame(fd, reader, elementSize, await deviceOf(device ?? 'cpu'));
    try {
      checkHoldsData(tensor.device);
      elementsIn(tensor.nbytes, elementSize);
      const check = async () => checkSameSize(await readSize(reader, elementSize), tensor.nbytes);
      // With `into`, nothing has awaited yet, so the read takes its place in the call order.
      if (into && saveSize) await readAfter(check, tensor, reader, transfer);
      else await readInto([{ tensor, position: 0 }], reader, transfer);
      return tensor;
    } catch (error) {
      tensor.dispose();
      throw error;
    }
  });
}

/**
 * Joins the tensor's queue now, but fills it only if `check` passes. A read that fails once it has
 * begun spoils its tensor, so the check is a read of its own, into a gate that the real one waits for.
 */
async function readAfter(
  check: () => Promise<void>,
  tensor: Tensor,
  reader: ByteReader,
  { signal, onProgress }: TransferOptions,
): Promise<void> {
  const failed = new AbortController();
  async function read() {
    await check().catch((error) => failed.abort(error));
    return 1;
  }
  using gate = fromBuffer(new Uint8Array(1));
  const checking = readInto([{ tensor: gate, position: 0 }], { read });
  const filling = readInto(
    [gate.narrow(0, 0, 0), tensor].map((tensor) => ({ tensor, position: 0 })),
    reader,
    { signal: AbortSignal.any(signal ? [signal, failed.signal] : [failed.signal]), onProgress },
  );
  await Promise.allSettled([checking, filling]);
  await Promise.all([checking, filling]);
}

const inUse = new Set<string>();

/** Two frames at once would be shuffled together, so the second is refused. */
async function withDescriptor<Result>(call: string, fd: number, use: () => Promise<Result>) {
  try {
    if (!Number.isInteger(fd) || fd < 0 || fd >= 2 ** 31) {
      throw invalid(`expected a file descriptor, not ${showValue(fd)}`);
    }
    const claim = `${call} ${fd}`;
    if (inUse.has(claim)) throw invalid(`descriptor ${fd} is busy; await the frame before`);
    inUse.add(claim);
    return await use().finally(() => inUse.delete(claim));
  } catch (error) {
    throw attribute(error, call, undefined);
  }
}

function checked<Options extends WriteStorageOptions>(options: Options, rules: Rules<Options>) {
  checkOptions(options, rules);
  if (options.elementSize === undefined) throw invalid('give elementSize, such as 4 for float32');
  options.signal?.throwIfAborted();
  return options;
}

function elementsIn(nbytes: number, elementSize: number): number {
  if (nbytes % elementSize === 0) return nbytes / elementSize;
  throw invalid(`${nbytes} bytes are no whole number of ${elementSize}-byte elements`);
}

const bytesOf = (memory: Storage | Tensor) =>
  memory instanceof Storage ? memory.bytes() : memory.view([memory.numel]).bitcast('uint8');

function checkHoldsData(device: Device): void {
  if (device.type !== 'meta') return;
  throw new FerryError('NO_DATA', 'meta holds no data; read the frame to another device');
}

function checkSameSize(found: number, expected: number): void {
  if (found === expected) return;
  const problem = `the frame has ${found} bytes, and into has ${expected}`;
  throw new FerryError('SHAPE_MISMATCH', `${problem}; check elementSize, or leave into out`);
}

async function readSize(reader: ByteReader, elementSize: number): Promise<number> {
  const { buffer } = await readExactly(reader, COUNT_BYTES);
  const count = new DataView(buffer).getBigUint64(0, true);
  const nbytes = Number(count) * elementSize;
  if (Number.isSafeInteger(nbytes)) return nbytes;
  throw badFile(`the frame claims ${count} elements`, 'check that a frame starts here');
}

async function allocateFrame(fd: number, reader: ByteReader, elementSize: number, device: Device) {
  checkHoldsData(device);
  const nbytes = await readSize(reader, elementSize);
  const stats = await promisify(fstat)(fd);
  if (stats.isFile() && COUNT_BYTES + nbytes > stats.size) {
    const problem = `the frame claims ${nbytes} bytes, and the whole file has ${stats.size}`;
    throw badFile(problem, 'check elementSize, and that the file is not cut short');
  }
  const [tensor] = await emptyAll([{ shape: [nbytes], dtype: 'uint8', device }]);
  return tensor as Tensor<'uint8'>;
}
