export type { FormatName, Metadata, TensorDescription } from './format.js';
export type { LazyTensor } from './item.js';
export { type Checkpoint, type LoadOptions, load } from './load.js';
export { type SaveOptions, save } from './save.js';
