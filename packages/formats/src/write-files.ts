// Note [Save in call order]
// Nothing awaits between the call of `save` and that of `writeFrom`, which joins the tensors'
// queues. So the files hold the tensors as they were at the call, whatever is done to them next.
import { write } from 'node:fs';
import { promisify } from 'node:util';
import { FerryError, type FileEntry, Tensor, writeFrom } from '@tensorferry/core';
import { showValue, type TransferOptions } from './arguments.js';
import { Batch } from './batch.js';
import { joinCrcs } from './crc.js';
import { Entry, PIECE_BYTES } from './entry.js';
import { byteCount, type FileLayout, type Frame, type Placement } from './format.js';
import type { Item, LazyTensor } from './item.js';
import { invalid, quote, showShape } from './messages.js';

export interface Output {
  readonly fd: number;
  readonly layout: FileLayout;
}

/** How many of an open file's entries are copied together. */
const ENTRIES_PER_GROUP = 512;

/** Settles only when nothing uses the descriptors any more. */
export async function writeFiles(outputs: readonly Output[], options: TransferOptions) {
  let total = 0;
  for (const { layout } of outputs)
    for (const { item } of layout.placements) total += byteCount(item);
  const batch = new Batch(total, options);
  const writers = outputs.map((output) => new FileWriter(output, batch));
  // See Note [Save in call order].
  await batch.all(writers.map((writer) => writer.writeReady()));
  for (const writer of writers) await writer.writeRest();
}

class FileWriter {
  readonly #fd: number;
  readonly #layout: FileLayout;
  readonly #batch: Batch;

  constructor({ fd, layout }: Output, batch: Batch) {
    this.#fd = fd;
    this.#layout = layout;
    this.#batch = batch;
  }

  writeReady(): Promise<void> {
    const ready = this.#layout.placements.filter(({ item }) => item.value instanceof Tensor);
    return this.#writeWhole(ready, (index) => ready[index].item.value as Tensor);
  }

  async writeRest(): Promise<void> {
    const { signal } = this.#batch;
    const lazy = this.#layout.placements.filter(({ item }) => !(item.value instanceof Tensor));
    for (const group of groupsOf(lazy)) {
      signal.throwIfAborted();
      const [{ item }] = group;
      const { value } = item;
      const writeAll = (tensors: readonly Tensor[]) =>
        this.#writeWhole(group, (index) => tensors[index]);
      if (group.length > 1) {
        const entries = group.map(({ item }) => item.value as Entry);
        await Entry.lendAll(entries, signal, writeAll);
      } else if (value instanceof Entry) await this.#writeInPieces(group[0], value);
      else await withResult(item, await (value as LazyTensor).read(), writeAll);
    }
    await this.#writeFrames(this.#layout.frames());
  }

  async #writeWhole(placements: readonly Placement[], tensorAt: (index: number) => Tensor) {
    const entries = placements
      .map(
        ({ position, header }, index): FileEntry => ({ tensor: tensorAt(index), position, header }),
      )
      .sort((a, b) => a.position - b.position);
    await writeFrom(entries, this.#fd, this.#batch.part());
  }

  async #writeInPieces({ position, header }: Placement, entry: Entry): Promise<void> {
    let [written, checksum] = [0, 0];
    await entry.forEachPiece(this.#batch.signal, async (tensor) => {
      const options = { ...this.#batch.part(), crc32: header !== undefined };
      const piece = { tensor, position: position + written };
      const [sum = 0] = await writeFrom([piece], this.#fd, options);
      checksum = joinCrcs(checksum, sum, tensor.nbytes);
      written += tensor.nbytes;
    });
    if (!header) return;
    await this.#writeFrames([
      { bytes: header.bytes(checksum), position: position - header.length },
    ]);
  }

  async #writeFrames(frames: Iterable<Frame>): Promise<void> {
    for (const frame of frames) {
      this.#batch.signal.throwIfAborted();
      await writeFrame(this.#fd, frame);
    }
  }
}

/** Neighbouring entries of open files go together while they fit in one piece. Others go alone. */
function* groupsOf(placements: readonly Placement[]): Generator<Placement[]> {
  let group: Placement[] = [];
  let room = 0;
  for (const placement of placements) {
    const { value } = placement.item;
    const nbytes = value instanceof Entry ? value.nbytes : Infinity;
    if (nbytes > room || group.length === ENTRIES_PER_GROUP) {
      if (group.length > 0) yield group;
      [group, room] = [[], PIECE_BYTES];
    }
    group.push(placement);
    room -= nbytes;
  }
  if (group.length > 0) yield group;
}

async function withResult(item: Item, result: unknown, use: (tensors: Tensor[]) => Promise<void>) {
  if (!(result instanceof Tensor)) {
    throw invalid(`read() of ${quote(item.name)} must give a tensor, not ${showValue(result)}`);
  }
  try {
    checkAsDeclared(item, result);
    await use([result]);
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
