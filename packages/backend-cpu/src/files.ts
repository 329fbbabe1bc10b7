import { getSystemErrorMap } from 'node:util';
import type { Pending } from '@tensorferry/core';
import { backendError } from './errors.js';
import type { Jobs } from './jobs.js';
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
  return jobs.track(id, (status) =>
    status === END_OF_FILE
      ? backendError(
          'BAD_FILE',
          `read: the file ends before byte ${position + nbytes}; it is cut short or was changed`,
        )
      : systemError(status, 'read'),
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
