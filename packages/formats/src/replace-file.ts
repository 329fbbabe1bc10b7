// Replaces a file so that any reader, and any crash, sees the old one or the whole new one.
import * as fs from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join } from 'node:path';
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
  const target = followLinks(path);
  const old = fs.statSync(target, { throwIfNoEntry: false });
  if (old && !old.isFile())
    throw invalid('this exists and is not a regular file; pick another path');
  // A rename would ignore that the file is read-only.
  if (old) fs.accessSync(target, fs.constants.W_OK);

  const previous = latest.get(target);
  const replacement = withDraft(dirname(target), async (draft) => {
    await writeDraft(draft, old, write);
    await previous;
    signal?.throwIfAborted();
    await rename(draft, target);
  });
  const turn = Promise.allSettled([previous, replacement]).then(() => {
    if (latest.get(target) === turn) latest.delete(target);
  });
  latest.set(target, turn);
  await replacement;
  await flushFolder(dirname(target));
}

/** The file that writing to `path` would reach, which need not exist yet. */
function followLinks(path: string): string {
  const folder = fs.realpathSync.native(dirname(path));
  const file = join(folder, basename(path));
  if (fs.statSync(file, { throwIfNoEntry: false })) return fs.realpathSync.native(file);
  if (!fs.lstatSync(file, { throwIfNoEntry: false })) return file;
  const link = fs.readlinkSync(file);
  return followLinks(isAbsolute(link) ? link : `${folder}/${link}`);
}

/** Lends a temporary path, and removes what is there after a failure or `process.exit`. */
async function withDraft(folder: string, use: (draft: string) => Promise<void>): Promise<void> {
  const draft = join(folder, `.tensorferry-${process.pid}-${Math.random().toString(36).slice(2)}`);
  if (drafts.add(draft).size === 1) process.on('exit', removeDrafts);
  try {
    await use(draft);
  } catch (error) {
    // The first error says more than a failure to clean up after it would.
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  } finally {
    drafts.delete(draft);
    if (drafts.size === 0) process.off('exit', removeDrafts);
  }
}

function removeDrafts(): void {
  for (const draft of drafts) fs.rmSync(draft, { force: true });
}

async function writeDraft(
  draft: string,
  old: fs.Stats | undefined,
  write: (fd: number) => Promise<void>,
): Promise<void> {
  // The old file may be private, so its successor is too until it has the same permissions.
  const fd = fs.openSync(draft, 'wx', old ? 0o600 : 0o666);
  try {
    await write(fd);
    if (old) await copyPermissions(fd, old);
    await promisify(fs.fsync)(fd);
  } finally {
    await promisify(fs.close)(fd);
  }
}

async function copyPermissions(fd: number, old: fs.Stats): Promise<void> {
  // Apart, because a group's members may set the group but only root may set the owner.
  await promisify(fs.fchown)(fd, -1, old.gid).catch(ignoreRefusal);
  await promisify(fs.fchown)(fd, old.uid, -1).catch(ignoreRefusal);
  await promisify(fs.fchmod)(fd, old.mode & 0o777).catch(ignoreRefusal);
}

/** Makes the rename itself survive a power cut. */
async function flushFolder(path: string): Promise<void> {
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
