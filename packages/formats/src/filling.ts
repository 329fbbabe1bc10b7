// Fills many tensors from their files, in the calls to core that are quickest.
import { dtypeWidth, type FileEntry, readInto, type Tensor } from '@tensorferry/core';
import type { TransferOptions } from './arguments.js';
import { Batch } from './batch.js';
import type { Source } from './source.js';
import { readFrom, type StoredTensor, type Stream } from './stored.js';

/** Core checks and queues all the entries of a call in one turn of the event loop. */
const ENTRIES_PER_CALL = 512;
/** One thread inflates each stream, and libuv has four. */
const CONCURRENT_STREAMS = 4;

/** `tensor` takes the storage's elements from `offset` on, row-major unless there are `strides`. */
export function fileEntry(
  tensor: Tensor,
  { dtype, storage }: StoredTensor,
  offset: number,
  strides?: readonly number[],
): FileEntry {
  const position = storage.position + offset * dtypeWidth(dtype);
  return { tensor, position, dtype, strides, byteOrder: storage.byteOrder };
}

export class Filling {
  readonly #entriesOfSource = new Map<Source, FileEntry[]>();
  /** One entry each: runs of one storage may overlap, and a stream cannot go back. */
  readonly #streamed: (readonly [Stream, FileEntry])[] = [];
  #total = 0;

  add(tensor: Tensor, stored: StoredTensor, offset: number, strides?: readonly number[]): void {
    if (tensor.numel === 0 || tensor.device.type === 'meta') return;
    const entry = fileEntry(tensor, stored, offset, strides);
    const { source } = stored.storage;
    this.#total += tensor.numel * dtypeWidth(stored.dtype);
    if (!('handle' in source)) this.#streamed.push([source, entry]);
    else if (!this.#entriesOfSource.get(source)?.push(entry)) {
      this.#entriesOfSource.set(source, [entry]);
    }
  }

  async run(options: TransferOptions): Promise<void> {
    const batch = new Batch(this.#total, options);
    for (const [{ handle }, entries] of this.#entriesOfSource) {
      entries.sort((a, b) => a.position - b.position);
      for (let first = 0; first < entries.length; first += ENTRIES_PER_CALL) {
        await readInto(entries.slice(first, first + ENTRIES_PER_CALL), handle, batch.part());
      }
    }
    const waiting = this.#streamed.values();
    const readStreams = async () => {
      for (const [stream, entry] of waiting) {
        await readFrom(stream, (reader) => readInto([entry], reader, batch.part()));
      }
    };
    const readers = Math.min(CONCURRENT_STREAMS, this.#streamed.length);
    await batch.all(Array.from({ length: readers }, readStreams));
    options.signal?.throwIfAborted();
  }
}
