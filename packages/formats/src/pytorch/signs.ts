// PyTorch's `conj()` and `neg()` can be flags on a tensor, and are saved as flags. We have no such
// flags, so the signs are changed as the bytes come in.
import { type DType, dtypeWidth, isFloat } from '@tensorferry/core';
import { readExactly, readerOfChunks } from '../chunks.js';
import { badFile } from '../messages.js';
import type { StoredBytes, StreamReader } from '../stored.js';
import type { Signs } from './objects.js';

const CHUNK_BYTES = 2 ** 18;
const SIGN_BIT = 0x80;

/** The storage as a tensor with these flags sees it. */
export function withSigns(storage: StoredBytes, dtype: DType, signs: Signs): StoredBytes {
  const change = changeFor(dtype, signs, storage.byteOrder === 'big');
  if (!change) return storage;
  const open = () => changing(readerOf(storage), storage.nbytes, change);
  return { ...storage, position: 0, source: { size: storage.nbytes, open } };
}

type Change = (elements: Uint8Array) => void;

function changeFor(dtype: DType, { conj, neg }: Signs, bigEndian: boolean): Change | undefined {
  const width = dtypeWidth(dtype);
  const flipping = (parts: readonly boolean[]): Change => {
    const partWidth = width / parts.length;
    return (bytes) => {
      for (const [part, flips] of parts.entries()) {
        const first = part * partWidth + (bigEndian ? 0 : partWidth - 1);
        if (flips) for (let at = first; at < bytes.length; at += width) bytes[at] ^= SIGN_BIT;
      }
    };
  };
  if (dtype.startsWith('complex')) return conj || neg ? flipping([neg, neg !== conj]) : undefined;
  if (!neg) return undefined;
  if (dtype.includes('int')) return (bytes) => negateIntegers(bytes, width, bigEndian);
  if (isFloat(dtype) && width > 1) return flipping([true]);
  throw badFile(`a ${dtype} tensor is marked as negated, which PyTorch cannot do`);
}

function negateIntegers(bytes: Uint8Array, width: number, bigEndian: boolean): void {
  for (let start = 0; start + width <= bytes.length; start += width) {
    for (let place = 0, carry = 1; place < width; place++) {
      const at = start + (bigEndian ? width - 1 - place : place);
      const sum = (bytes[at] ^ 0xff) + carry;
      bytes[at] = sum;
      carry = sum >> 8;
    }
  }
}

/** A storage that is a stream is the whole of that stream. */
function readerOf({ source, position }: StoredBytes): StreamReader {
  if ('open' in source) return source.open();
  let done = 0;
  return {
    async read(into) {
      into.set(await source.read(position + done, into.length));
      done += into.length;
      return into.length;
    },
    close() {},
  };
}

/** Changes whole elements, whatever lengths `reader` gives and its caller takes. */
function changing(reader: StreamReader, nbytes: number, change: Change): StreamReader {
  async function* chunks() {
    try {
      for (let done = 0; done < nbytes; done += CHUNK_BYTES) {
        const chunk = await readExactly(reader, Math.min(CHUNK_BYTES, nbytes - done));
        change(chunk);
        yield chunk;
      }
    } finally {
      await reader.close();
    }
  }
  return readerOfChunks(chunks());
}
