// Note [Replacing shards]
// The new shards take names that nothing in the folder has, so the old checkpoint is whole until one
// step makes the new one current. A whole file hides an index of its name, so that step is the rename
// of the whole file, the rename of the index, or else the removal of the whole file before it.
// Links are replaced or removed, never followed: their targets may be other checkpoints' too.
import { existsSync, writeFile } from 'node:fs';
import { readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, extname, join } from 'node:path';
import { promisify } from 'node:util';
import { FerryError } from '@tensorferry/core';
import type { TransferOptions } from '../arguments.js';
import { byteCount, type Cargo, type NamedItem, totalBytes } from '../format.js';
import { flatItems } from '../item.js';
import { invalid, quote } from '../messages.js';
import {
  checkReplaceable,
  flushFolder,
  inRealFolder,
  inTurn,
  withDrafts,
} from '../replace-file.js';
import { layOutSafetensors } from '../safetensors/write.js';
import { openSource } from '../source.js';
import { writeFiles } from '../write-files.js';
import { INDEX_SUFFIX, indexText, readIndex, SHARD_NAME } from './index-file.js';

/** `path` names the whole file, or its index, which is then written even for one shard. */
export async function saveShards(
  path: string,
  cargo: Cargo,
  maxShardBytes: number,
  options: TransferOptions,
): Promise<void> {
  const needsIndex = path.endsWith(INDEX_SUFFIX);
  const whole = inRealFolder(needsIndex ? path.slice(0, -INDEX_SUFFIX.length) : path);
  const [folder, index] = [dirname(whole), whole + INDEX_SUFFIX];
  const shards = split(flatItems(cargo), maxShardBytes);
  const layouts = shards.map((tensors) =>
    layOutSafetensors({ root: new Map(tensors), tensors, metadata: cargo.metadata }),
  );
  if (needsIndex && existsSync(whole)) {
    const name = quote(basename(whole));
    throw invalid(`${name} would hide this index; remove it, or save to it with maxShardBytes`);
  }
  const old = [whole, index].map(checkReplaceable).find(Boolean);

  async function publishWhole(draft: string) {
    await rename(draft, whole);
    await flushFolder(folder);
    await rm(index, { force: true });
  }

  async function publishShards(drafts: readonly string[], used: readonly string[]) {
    const names = freeNames(whole, shards.length, new Set([...used, ...(await readdir(folder))]));
    const weights = shards.flatMap((shard, at) =>
      shard.map(([name]) => [name, names[at]] as const),
    );
    const text = indexText(new Map(weights), totalBytes(cargo.tensors.map(([, item]) => item)));
    const writeIndex = ([fd]: readonly number[]) => promisify(writeFile)(fd, text);
    await withDrafts(folder, 1, old, writeIndex, async ([indexDraft]) => {
      try {
        for (const [at, draft] of drafts.entries()) await rename(draft, join(folder, names[at]));
        await flushFolder(folder);
        options.signal?.throwIfAborted();
        await rename(indexDraft, index);
      } catch (error) {
        await removeAll(folder, names);
        throw error;
      }
    });
    await flushFolder(folder);
    await rm(whole, { force: true });
  }

  const write = (fds: readonly number[]) =>
    writeFiles(
      layouts.map((layout, at) => ({ fd: fds[at], layout })),
      options,
    );
  await inTurn(whole, (previous) =>
    withDrafts(folder, shards.length, old, write, async (drafts) => {
      await previous;
      const used = await shardsListedIn(index);
      options.signal?.throwIfAborted();
      await (drafts.length > 1 || needsIndex
        ? publishShards(drafts, used)
        : publishWhole(drafts[0]));
      await flushFolder(folder);
      await removeAll(
        folder,
        used.filter((name) => isShardOf(whole, name)),
      );
    }),
  );
}

/** In order. A tensor over the limit has a shard to itself. */
function split(tensors: readonly NamedItem[], maxShardBytes: number): NamedItem[][] {
  const shards: NamedItem[][] = [[]];
  let filled = 0;
  for (const tensor of tensors) {
    const nbytes = byteCount(tensor[1]);
    if (filled > 0 && filled + nbytes > maxShardBytes) {
      shards.push([]);
      filled = 0;
    }
    shards[shards.length - 1].push(tensor);
    filled += nbytes;
  }
  return shards;
}

const stemOf = (whole: string) => basename(whole, extname(whole));

/** Hugging Face's `model-00001-of-00003.safetensors` if free, or else `model-v2-00001-of-…`. */
function freeNames(whole: string, count: number, taken: ReadonlySet<string>): string[] {
  const digits = (number: number) => String(number).padStart(5, '0');
  for (let version = 1; ; version++) {
    const stem = stemOf(whole) + (version > 1 ? `-v${version}` : '');
    const names = Array.from(
      { length: count },
      (_, at) => `${stem}-${digits(at + 1)}-of-${digits(count)}${extname(whole)}`,
    );
    if (!names.some((name) => taken.has(name))) return names;
  }
}

/** An edited or copied index may list any file, and another checkpoint's shards too. */
function isShardOf(whole: string, name: string): boolean {
  const stem = name.replace(SHARD_NAME, '');
  const own = [stemOf(whole), basename(whole)];
  return stem !== name && (own.includes(stem) || own.includes(stem.replace(/-v\d+$/, '')));
}

/** None, if there is no index or it is damaged. */
async function shardsListedIn(index: string): Promise<string[]> {
  if (!existsSync(index)) return [];
  const source = await openSource(index);
  try {
    return [...new Set((await readIndex(source)).values())];
  } catch (error) {
    if (error instanceof FerryError) return [];
    throw error;
  } finally {
    await source.close();
  }
}

/** No index lists them, so one that cannot be removed only takes space. */
async function removeAll(folder: string, names: readonly string[]): Promise<void> {
  await Promise.allSettled(names.map((name) => rm(join(folder, name), { force: true })));
}
