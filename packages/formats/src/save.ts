import {
  checkOptions,
  isRecord,
  pathOf,
  type Rules,
  showValue,
  TRANSFER_RULES,
  type TransferOptions,
} from './arguments.js';
import type { Metadata, TextMetadata } from './format.js';
import { formatOfPath, writerFor } from './formats.js';
import { cargoOf } from './item.js';
import { attribute, invalid, unsupported } from './messages.js';
import { replaceFile } from './replace-file.js';
import { INDEX_SUFFIX } from './shards/index-file.js';
import { saveShards } from './shards/write.js';
import { writeFiles } from './write-files.js';

export interface SaveOptions extends TransferOptions {
  /** Strings, for safetensors. They are added to the default, `{ format: 'pt' }`. */
  readonly metadata?: Metadata | undefined;
  /** For safetensors: splits the tensors over files of at most this many bytes of data. */
  readonly maxShardBytes?: number | undefined;
}

/** For a path that names an index. It is the Hugging Face Hub library's default. */
const DEFAULT_SHARD_BYTES = 5e9;

const RULES: Rules<SaveOptions> = {
  metadata: [
    'a record of strings',
    (value) => isRecord(value) && Object.values(value).every((text) => typeof text === 'string'),
  ],
  maxShardBytes: ['a number of bytes above 0', (value) => typeof value === 'number' && value > 0],
  ...TRANSFER_RULES,
};

/**
 * Writes a Map, a record or a tree of tensors, from any devices, in the format that the extension
 * names. The path holds its old checkpoint until the whole new one is on the disk.
 */
export async function save(
  path: string | URL,
  tensors: unknown,
  options: SaveOptions = {},
): Promise<void> {
  const file = pathOf(path);
  try {
    if (file === undefined) throw invalid(`expected a path or a file URL, not ${showValue(path)}`);
    checkOptions(options, RULES);
    options.signal?.throwIfAborted();
    await saveTo(file, tensors, { ...options });
  } catch (error) {
    throw attribute(error, 'save', file);
  }
}

function saveTo(file: string, tensors: unknown, options: SaveOptions): Promise<void> {
  const isIndex = file.endsWith(INDEX_SUFFIX);
  const layOut = writerFor(file);
  const cargo = cargoOf(tensors, (options.metadata ?? {}) as TextMetadata);
  if (options.maxShardBytes === undefined && !isIndex) {
    const layout = layOut(cargo);
    return replaceFile(file, (fd) => writeFiles([{ fd, layout }], options), options.signal);
  }
  if (formatOfPath(file) !== 'safetensors') {
    throw unsupported('only safetensors can be saved in shards; end the name with .safetensors');
  }
  return saveShards(file, cargo, options.maxShardBytes ?? DEFAULT_SHARD_BYTES, options);
}
