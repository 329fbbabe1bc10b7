export type { OpenOptions } from './choices.js';
export type { Entry, ReadOptions, Slice } from './entry.js';
export type { FormatName, Metadata, MetadataValue, TensorDescription } from './format.js';
export { formatOfPath } from './formats.js';
export type { LazyTensor } from './item.js';
export { type Checkpoint, type LoadOptions, load } from './load.js';
export { type OpenCheckpoint, open } from './open.js';
export {
  type ReadStorageOptions,
  readStorage,
  type WriteStorageOptions,
  writeStorage,
} from './pytorch/raw-storage.js';
export { type SaveOptions, save } from './save.js';
