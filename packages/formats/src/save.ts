import {
  checkOptions,
  isRecord,
  pathOf,
  type Rules,
  showValue,
  TRANSFER_RULES,
  type TransferOptions,
} from './arguments.js';
import type { TextMetadata } from './format.js';
import { writerFor } from './formats.js';
import { cargoOf } from './item.js';
import { attribute, invalid } from './messages.js';
import { replaceFile } from './replace-file.js';
import { writeFiles } from './write-files.js';

export interface SaveOptions extends TransferOptions {
  /** Added to the default, `{ format: 'pt' }`. */
  readonly metadata?: TextMetadata | undefined;
}

const RULES: Rules<SaveOptions> = {
  metadata: [
    'a record of strings',
    (value) => isRecord(value) && Object.values(value).every((text) => typeof text === 'string'),
  ],
  ...TRANSFER_RULES,
};

/**
 * Writes tensors or views, from any devices, in the format that the extension names. The path holds
 * its old file until the whole new one is on the disk.
 */
export async function save(
  path: string | URL,
  tensors: object,
  options: SaveOptions = {},
): Promise<void> {
  const file = pathOf(path);
  try {
    if (file === undefined) throw invalid(`expected a path or a file URL, not ${showValue(path)}`);
    checkOptions(options, RULES);
    options.signal?.throwIfAborted();
    const layout = writerFor(file)(cargoOf(tensors, options.metadata ?? {}));
    await replaceFile(file, (fd) => writeFiles([{ fd, layout }], options), options.signal);
  } catch (error) {
    throw attribute(error, 'save', file);
  }
}
