import { webgpuBackend } from './backend.js';

export { type WebGPUBackend, type WebGPUOptions, webgpuBackend } from './backend.js';
export { type BufferLoan, withBuffer, withBufferAsync } from './lend.js';

/** Finds an adapter by itself. Nothing of Dawn loads until its device is asked for. */
export default webgpuBackend();
