import { getSystemErrorMap } from 'node:util';
import type { Host, Pending } from '@tensorferry/core';
import { backendError } from './errors.js';
import type { Jobs } from './jobs.js';
import type { Native } from './native.js';
import { grainFor, HUGE_PAGE, isFresh, KiB, MiB } from './pieces.js';

const END_OF_FILE = -1;
/** From the page cache, on one core. */
const READ_BYTES_PER_NS = 10;
/** Many threads read a large range faster in pieces of at least this. */
const READ_PIECE = MiB;
/** File systems let one thread write a file at a time, so more pieces would only queue. */
const WRITE_PIECE = 8 * MiB;

/** Handing a shorter read to another thread takes longer than the page cache does. */
const INLINE_BYTES = 256 * KiB;

const SMALLEST_COLD_RANGE = 128 * MiB;
const SMALLEST_DIRECT_READ = 64 * KiB;
const FAST_DISK_BYTES_PER_MS = 1e6;
const PROBES = 8;

const NOTHING_TO_DO: Pending = { wait() {}, promise: () => Promise.resolve() };

export function readFile(
  jobs: Jobs,
  fd: number,
  position: number,
  dst: number,
  nbytes: number,
): Pending {
  if (nbytes === 0) return NOTHING_TO_DO;
  const { native } = jobs;
  if (nbytes <= INLINE_BYTES && native.readCached(fd, position, dst, nbytes)) return NOTHING_TO_DO;
  const fresh = isFresh(native, dst, nbytes);
  const least = nbytes >= 4 * READ_PIECE ? READ_PIECE : 0;
  const grain = fresh
    ? HUGE_PAGE
    : Math.max(grainFor(native, nbytes, nbytes / READ_BYTES_PER_NS), least);
  const id = native.startRead(fd, position, dst, nbytes, grain, fresh ? dst % HUGE_PAGE : 0);
  return trackRead(jobs, id, position + nbytes);
}

// Note [Cold reads]
// Filling the page cache is slower than a fast disk, so a range that is not in it is read past it.
// Asking whether it is there brings in the pages that were asked about. So the next reader finds
// them, reads through the cache, and leaves the file warm: only what is read twice takes up memory.
export function planReads(
  jobs: Jobs,
  fd: number,
  start: number,
  total: number,
): ReturnType<Host['planReads']> {
  const { native } = jobs;
  let direct = total >= SMALLEST_COLD_RANGE && isCold(native, fd, start, total);
  const began = performance.now();
  let asked = 0;
  return (position, dst, nbytes) => {
    // A slow disk gains nothing, and would be waited for again next time.
    direct &&= performance.now() - began < (SMALLEST_COLD_RANGE + asked) / FAST_DISK_BYTES_PER_MS;
    asked += nbytes;
    if (!direct || nbytes < SMALLEST_DIRECT_READ) return readFile(jobs, fd, position, dst, nbytes);
    const id = native.startDirectRead(fd, position, dst, nbytes, HUGE_PAGE, dst % HUGE_PAGE);
    return trackRead(jobs, id, position + nbytes);
  };
}

/** Reading its headers may have brought in a few of its pages. */
function isCold(native: Native, fd: number, start: number, nbytes: number): boolean {
  let found = 0;
  for (let probe = 0; probe < PROBES && found <= PROBES / 4; probe++) {
    if (!native.isUncached(fd, start + Math.floor(((probe + 0.5) * nbytes) / PROBES))) found++;
  }
  return found <= PROBES / 4;
}

function trackRead(jobs: Jobs, id: number, end: number): Pending {
  const cutShort = () => `read: the file ends before byte ${end}; it is cut short or was changed`;
  return jobs.track(id, (status) =>
    status === END_OF_FILE ? backendError('BAD_FILE', cutShort()) : systemError(status, 'read'),
  );
}

export function writeFile(
  jobs: Jobs,
  fd: number,
  position: number,
  src: number,
  nbytes: number,
): Pending {
  if (nbytes === 0) return NOTHING_TO_DO;
  const id = jobs.native.startWrite(fd, position, src, nbytes, WRITE_PIECE, 0);
  return jobs.track(id, (status) => systemError(status, 'write'));
}

/** Has the form of the errors of `node:fs`. */
function systemError(errno: number, syscall: string): NodeJS.ErrnoException {
  const [code, text] = getSystemErrorMap().get(-errno) ?? ['UNKNOWN', `system error ${errno}`];
  return Object.assign(new Error(`${code}: ${text}, ${syscall}`), { errno: -errno, code, syscall });
}
