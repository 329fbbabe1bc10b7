// The files behind one checkpoint: a file, bytes, an index with its shards, or a model's folder.
import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { pathOf } from './arguments.js';
import type { Contents, FormatName } from './format.js';
import { detect, readerOf } from './formats.js';
import { badFile, quote, unsupported, within } from './messages.js';
import { findWeights } from './shards/folder.js';
import { INDEX_SUFFIX, readIndex } from './shards/index-file.js';
import { readShards } from './shards/read.js';
import { openSource, type Source } from './source.js';

export class Archive {
  readonly #allowed: readonly FormatName[];
  readonly #sources: Source[] = [];
  /** Of the file, or of its shards. */
  format: FormatName = 'safetensors';

  constructor(allowed: readonly FormatName[]) {
    this.#allowed = allowed;
  }

  /** The bytes of all its files. */
  get size(): number {
    return this.#sources.reduce((total, { size }) => total + size, 0);
  }

  /** Whether or not this succeeds, the archive must be closed. */
  async read(input: unknown): Promise<Contents> {
    const path = pathOf(input);
    if (path === undefined) return this.#readFile(await this.#open(input), undefined);
    // Tried first, since asking what a path is would delay every load.
    const direct = await this.#open(path).catch(() => undefined);
    if (direct) return this.#readFile(direct, dirname(path));
    const file = await this.#locate(path);
    try {
      return await this.#readFile(await this.#open(file), dirname(file));
    } catch (error) {
      throw file === path ? error : within(quote(basename(file)), error);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#sources.map((source) => source.close()));
  }

  async #locate(path: string): Promise<string> {
    try {
      return (await stat(path)).isDirectory() ? await findWeights(path, this.#allowed) : path;
    } catch (error) {
      // What was saved to a path in shards loads from that path too.
      const absent = (error as NodeJS.ErrnoException).code === 'ENOENT';
      if (absent && existsSync(path + INDEX_SUFFIX)) return path + INDEX_SUFFIX;
      throw error;
    }
  }

  async #readFile(source: Source, folder: string | undefined): Promise<Contents> {
    const kind = await detect(source);
    if (kind !== 'index') return this.#readAs(kind, source);
    const weights = await readIndex(source);
    if (folder === undefined) {
      throw unsupported('this is the index of a sharded model; pass its path, not its bytes');
    }
    // `join` would drop a `..` in the folder's path, which is wrong after a symlink.
    return readShards(weights, (name) => this.#readShard(`${folder}/${name}`));
  }

  async #readShard(path: string): Promise<Contents> {
    const source = await this.#open(path);
    const kind = await detect(source);
    if (kind === 'index') throw badFile('this is JSON, not a tensor file');
    return this.#readAs(kind, source);
  }

  async #readAs(format: FormatName, source: Source): Promise<Contents> {
    const read = await readerOf(format, this.#allowed);
    this.format = format;
    return read(source);
  }

  async #open(input: unknown): Promise<Source> {
    const source = await openSource(input);
    this.#sources.push(source);
    return source;
  }
}
