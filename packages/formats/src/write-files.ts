// Note [Save in call order]
// Nothing awaits between the call of `save` and that of `writeFrom`, which joins the tensors'
// queues. So the files hold the tensors as they were at the call, whatever is done to them next.
import { write } from 'node:fs';
import { promisify } from 'node:util';
import { FerryError, Tensor, writeFrom } from '@tensorferry/core';
import { showValue, type TransferOptions } from './arguments.js';
import { Batch } from './batch.js';
import { joinCrcs } from './crc.js';
import { Entry } from './entry.js';
import { type FileLayout, type Frame, totalBytes } from './format.js';
import type { Item } from './item.js';
import { invalid, quote, showShape } from './messages.js';

export interface Output {
  readonly fd: number;
  readonly layout: FileLayout;
}

/** A zip has a frame for each tensor, and each write is a round trip to another thread. */
const CONCURRENT_FRAMES = 32;

/** Settles only when nothing uses the descriptors any more. */
export async function writeFiles(outputs: readonly Output[], options: TransferOptions) {
  const items = outputs.flatMap(({ layout }) => layout.placements.map(({ item }) => item));
  const batch = new Batch(totalBytes(items), options);
  // See Note [Save in call order].
  const checksums = await batch.all(outputs.map((output) => writeReady(output, batch)));
  for (const [index, output] of outputs.entries()) {
    await writeLazy(output, checksums[index], batch);
    const frames = [...(await output.layout.frames(checksums[index]))];
    for (let first = 0; first < frames.length; first += CONCURRENT_FRAMES) {
      batch.signal.throwIfAborted();
      const group = frames.slice(first, first + CONCURRENT_FRAMES);
      await batch.all(group.map((frame) => writeFrame(output.fd, frame)));
    }
  }
}

/** Resolves to the checksums, by placement. */
async function writeReady({ fd, layout }: Output, batch: Batch): Promise<number[]> {
  const ready = layout.placements
    .flatMap(({ item: { value }, position }, index) =>
      value instanceof Tensor ? { tensor: value, position, index } : [],
    )
    .sort((a, b) => a.position - b.position);
  const sums = await writeFrom(ready, fd, { ...batch.part(), crc32: layout.crc32 });
  const checksums = layout.placements.map(() => 0);
  for (const [at, sum] of sums.entries()) checksums[ready[at].index] = sum;
  return checksums;
}

async function writeLazy({ fd, layout }: Output, checksums: number[], batch: Batch) {
  for (const [index, { item, position }] of layout.placements.entries()) {
    const { value } = item;
    if (value instanceof Tensor) continue;
    let written = 0;
    const append = async (tensor: Tensor) => {
      const options = { ...batch.part(), crc32: layout.crc32 };
      const [sum = 0] = await writeFrom([{ tensor, position: position + written }], fd, options);
      checksums[index] = joinCrcs(checksums[index], sum, tensor.nbytes);
      written += tensor.nbytes;
    };
    batch.signal.throwIfAborted();
    if (value instanceof Entry) await value.forEachPiece(batch.signal, append);
    else await withResult(item, await value.read(), append);
  }
}

async function withResult(item: Item, result: unknown, use: (tensor: Tensor) => Promise<void>) {
  if (!(result instanceof Tensor)) {
    throw invalid(`read() of ${quote(item.name)} must give a tensor, not ${showValue(result)}`);
  }
  try {
    checkAsDeclared(item, result);
    await use(result);
  } finally {
    result.dispose();
  }
}

function checkAsDeclared(item: Item, tensor: Tensor): void {
  const [declared, given] = [item, tensor].map(
    ({ dtype, shape }) => `${dtype} ${showShape(shape)}`,
  );
  if (declared === given) return;
  throw new FerryError(
    item.dtype === tensor.dtype ? 'SHAPE_MISMATCH' : 'INVALID_ARGUMENT',
    `${quote(item.name)} is declared as ${declared}, but read() gave ${given}; make them agree`,
  );
}

async function writeFrame(fd: number, { bytes, position }: Frame): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    const length = Math.min(bytes.length - done, 2 ** 30);
    done += (await promisify(write)(fd, bytes, done, length, position + done)).bytesWritten;
  }
}
