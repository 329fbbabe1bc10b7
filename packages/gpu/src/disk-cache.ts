// Compiled code on disk. The GPU runs what is read here, so a folder that another user could have
// written to is not used. The cache only saves time: no failure of it is an error.
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from './errors.js';

const CHECKSUM_BYTES = 32;
const WRITABLE_BY_OTHERS = 0o022;

const sha256 = (data: string | Uint8Array) => createHash('sha256').update(data).digest();

export class DiskCache {
  readonly #folder: string;
  readonly #obstacle: string | undefined;

  constructor(folder: string) {
    this.#folder = folder;
    this.#obstacle = makePrivateFolder(folder);
  }

  describe(): string {
    return this.#obstacle ? `not cached (${this.#obstacle})` : `cached in ${this.#folder}`;
  }

  /** `key` is anything that JSON can hold. */
  read(key: unknown): Uint8Array | undefined {
    if (this.#obstacle) return undefined;
    try {
      const file = readFileSync(this.#pathOf(key));
      const bytes = file.subarray(CHECKSUM_BYTES);
      // A driver is not told an image's length, so a file cut short by a power failure can crash it.
      return sha256(bytes).equals(file.subarray(0, CHECKSUM_BYTES)) ? bytes : undefined;
    } catch {
      return undefined;
    }
  }

  write(key: unknown, bytes: Uint8Array): void {
    if (this.#obstacle) return;
    const partial = join(this.#folder, `${randomUUID()}.partial`);
    try {
      writeFileSync(partial, Buffer.concat([sha256(bytes), bytes]), { mode: 0o600 });
      renameSync(partial, this.#pathOf(key));
    } catch {
      rmSync(partial, { force: true });
    }
  }

  #pathOf(key: unknown): string {
    return join(this.#folder, sha256(JSON.stringify(key)).toString('hex'));
  }
}

/** Returns the reason if that cannot be done. */
function makePrivateFolder(folder: string): string | undefined {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = statSync(folder);
    if (uid === process.geteuid?.() && !(mode & WRITABLE_BY_OTHERS)) return undefined;
    return `other users can write to ${folder}`;
  } catch (error) {
    return messageOf(error);
  }
}
