// Compiled code on disk. The GPU runs what is read here, so a folder or a file that another user
// could have written to is not used. The cache only saves time: no failure of it is an error.
import { createHash, randomUUID } from 'node:crypto';
import {
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rm,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { messageOf } from './errors.js';

const CHECKSUM_BYTES = 32;
const WRITABLE_BY_OTHERS = 0o022;

const nameOf = (key: unknown) => createHash('sha256').update(JSON.stringify(key)).digest('hex');

/** It covers the name, so that one entry cannot be made to stand for another. */
const checksumOf = (name: string, bytes: Uint8Array) =>
  createHash('sha256').update(name).update(bytes).digest();

const isPrivate = ({ uid, mode }: Stats) =>
  uid === process.geteuid?.() && !(mode & WRITABLE_BY_OTHERS);

export class DiskCache {
  readonly description: string;
  /** Undefined if there is none that can be trusted. */
  readonly #folder: string | undefined;

  /** `findFolder` may throw, as it does for a user with no home. */
  constructor(findFolder: () => string) {
    try {
      const folder = findFolder();
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      if (!isPrivate(statSync(folder))) throw new Error(`other users can write to ${folder}`);
      this.#folder = folder;
      this.description = `cached in ${folder}`;
    } catch (error) {
      this.description = `not cached (${messageOf(error)})`;
    }
  }

  /** `key` is anything that JSON can hold. */
  read(key: unknown): Uint8Array | undefined {
    if (!this.#folder) return undefined;
    const name = nameOf(key);
    try {
      const file = readPrivateFile(join(this.#folder, name));
      const bytes = file.subarray(CHECKSUM_BYTES);
      // A driver is not told an image's length, so a file cut short by a power failure can crash it.
      return checksumOf(name, bytes).equals(file.subarray(0, CHECKSUM_BYTES)) ? bytes : undefined;
    } catch {
      return undefined;
    }
  }

  write(key: unknown, bytes: Uint8Array): void {
    if (!this.#folder) return;
    const name = nameOf(key);
    const partial = join(this.#folder, `${randomUUID()}.partial`);
    try {
      writeFileSync(partial, Buffer.concat([checksumOf(name, bytes), bytes]), { mode: 0o600 });
      renameSync(partial, join(this.#folder, name));
    } catch {
      rm(partial, () => {});
    }
  }
}

/** Checked once it is open, since whoever can write to a parent can swap the folder at any time. */
function readPrivateFile(path: string): Buffer {
  // Opening a pipe would otherwise wait for a writer.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    if (!isPrivate(fstatSync(fd))) throw new Error(`other users can write to ${path}`);
    return readFileSync(fd);
  } finally {
    closeSync(fd);
  }
}
