import { type Launcher, MAX_BLOCKS, PACK_BYTES, parameters, THREADS } from './launcher.js';
import { setField } from './struct.js';

const BYTES_PER_BLOCK = 4 * THREADS * PACK_BYTES;
// One block is kept back, for a range that starts inside a pack.
const BYTES_PER_LAUNCH = (MAX_BLOCKS - 1) * BYTES_PER_BLOCK;
const repeats = new Uint8Array(parameters, 16, PACK_BYTES);

/** Repeats `pattern` (1, 2, 4, 8 or 16 bytes; `dst` is aligned to it) over `nbytes`. */
export function fill<Stream>(
  launcher: Launcher<Stream>,
  dst: number,
  pattern: Uint8Array,
  nbytes: number,
  stream: Stream,
): void {
  const kernel = launcher.kernel('fill_bytes');
  for (let i = 0; i < PACK_BYTES; i++) repeats[i] = pattern[i & (pattern.length - 1)];
  for (let done = 0; done < nbytes; done += BYTES_PER_LAUNCH) {
    const length = Math.min(nbytes - done, BYTES_PER_LAUNCH);
    setField(0, dst + done);
    setField(1, length);
    kernel(stream, Math.ceil(((dst & (PACK_BYTES - 1)) + length) / BYTES_PER_BLOCK), THREADS);
  }
}
