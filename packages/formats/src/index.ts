export type { FormatName, Metadata, TensorDescription } from './format.js';
export { type Checkpoint, type LoadOptions, load } from './load.js';
export { type LazyTensor, type SaveOptions, save } from './save.js';
