export type * from './contract/backend.js';
export type * from './contract/errors.js';
export type * from './contract/host.js';
export type * from './contract/plan.js';
export type { DType } from './dtype.js';
