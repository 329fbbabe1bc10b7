export { createGpuBackend, type GpuBackend } from './backend.js';
export type * from './vendor.js';
