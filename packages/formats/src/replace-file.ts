// Replaces a file so that any reader, and any crash, sees the old one or the whole new one.
import * as fs from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { invalid } from './messages.js';

/** The latest replacement of each file, which the next one must not overtake. */
const latest = new Map<string, Promise<unknown>>();
const drafts = new Set<string>();

/**
 * Calls `write` on a new file before it returns, and puts that file at `path` once it is on the
 * disk. `write` must not settle while anything still uses the descriptor.
 */
export async function replaceFile(
  path: string,
  write: (fd: number) => Promise<void>,
  signal: AbortSignal | undefined,
): Promise<void> {
  // A symlink is replaced and not followed: its target may be another checkpoint's too.
  const target = inRealFolder(path);
  const folder = dirname(target);
  const old = checkReplaceable(target);
  await inTurn(target, (previous) =>
    withDrafts(
      folder,
      1,
      old,
      ([fd]) => write(fd),
      async ([draft]) => {
        await previous;
        signal?.throwIfAborted();
        await renameOver(draft, target, old);
      },
    ),
  );
}

/**
 * Freeing a large file takes a tenth as long as writing it, and is done by whoever drops it last.
 * So the old one is held open through the rename, and closed with nobody waiting.
 */
async function renameOver(draft: string, target: string, old: fs.Stats | undefined): Promise<void> {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const held =
    old && isOnLocalDisk(old)
      ? await open(target, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).catch(() => undefined)
      : undefined;
  try {
    await rename(draft, target);
    await flushFolder(dirname(target));
  } finally {
    held?.close().catch(() => {});
  }
}

/**
 * Network file systems have a major device number of 0. SMB refuses to rename over a file that is
 * open, and NFS leaves it in the folder under another name.
 */
const isOnLocalDisk = ({ dev }: fs.Stats): boolean => ((dev >> 8) & 0xfff) !== 0;

/** What is at `path` now, if anything. */
export function checkReplaceable(path: string): fs.Stats | undefined {
  const old = fs.statSync(path, { throwIfNoEntry: false });
  if (!old) return undefined;
  if (!old.isFile()) throw invalid('this exists and is not a regular file; pick another path');
  // A rename would ignore that the file is read-only.
  fs.accessSync(path, fs.constants.W_OK);
  return old;
}

/** Calls `replace` at once, with the earlier replacements of `target` to await before it publishes. */
export function inTurn(
  target: string,
  replace: (previous: Promise<unknown> | undefined) => Promise<void>,
): Promise<void> {
  const previous = latest.get(target);
  const replacement = replace(previous);
  const turn = Promise.allSettled([previous, replacement]).then(() => {
    if (latest.get(target) === turn) latest.delete(target);
  });
  latest.set(target, turn);
  return replacement;
}

export const inRealFolder = (path: string): string =>
  join(fs.realpathSync.native(dirname(path)), basename(path));

/**
 * Calls `write` on new hidden files before it returns, and has `publish` rename them once they are on
 * the disk with `old`'s permissions. What is left after a failure or `process.exit` is removed.
 */
export async function withDrafts(
  folder: string,
  count: number,
  old: fs.Stats | undefined,
  write: (fds: readonly number[]) => Promise<void>,
  publish: (paths: readonly string[]) => Promise<void>,
): Promise<void> {
  const paths = Array.from({ length: count }, () =>
    join(folder, `.tensorferry-${process.pid}-${Math.random().toString(36).slice(2)}`),
  );
  if (drafts.size === 0) process.on('exit', removeDrafts);
  for (const path of paths) drafts.add(path);
  try {
    await writeDrafts(paths, old, write);
    await publish(paths);
  } catch (error) {
    // The first error says more than a failure to clean up after it would.
    await Promise.allSettled(paths.map((path) => rm(path, { force: true })));
    throw error;
  } finally {
    for (const path of paths) drafts.delete(path);
    if (drafts.size === 0) process.off('exit', removeDrafts);
  }
}

function removeDrafts(): void {
  for (const draft of drafts) fs.rmSync(draft, { force: true });
}

async function writeDrafts(
  paths: readonly string[],
  old: fs.Stats | undefined,
  write: (fds: readonly number[]) => Promise<void>,
): Promise<void> {
  const fds: number[] = [];
  try {
    // The old file may be private, so its successor is too until it has the same permissions.
    for (const path of paths) fds.push(fs.openSync(path, 'wx', old ? 0o600 : 0o666));
    await write(fds);
    for (const fd of fds) {
      if (old) await copyPermissions(fd, old);
      await promisify(fs.fsync)(fd);
    }
  } finally {
    await Promise.all(fds.map((fd) => promisify(fs.close)(fd)));
  }
}

async function copyPermissions(fd: number, old: fs.Stats): Promise<void> {
  // Apart, because a group's members may set the group but only root may set the owner.
  await promisify(fs.fchown)(fd, -1, old.gid).catch(ignoreRefusal);
  await promisify(fs.fchown)(fd, old.uid, -1).catch(ignoreRefusal);
  await promisify(fs.fchmod)(fd, old.mode & 0o777).catch(ignoreRefusal);
}

/** Makes the rename itself survive a power cut. */
export async function flushFolder(path: string): Promise<void> {
  const folder = await open(path, 'r').catch(ignoreRefusal);
  try {
    await folder?.sync().catch(ignoreRefusal);
  } finally {
    await folder?.close();
  }
}

/** Some users may not do these steps, and some file systems have no such thing. */
function ignoreRefusal(error: NodeJS.ErrnoException): undefined {
  if (!['EPERM', 'EACCES', 'EINVAL', 'ENOTSUP', 'ENOSYS'].includes(error.code ?? '')) throw error;
}
