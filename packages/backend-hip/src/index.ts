import { createGpuBackend, type GpuBackend } from '@tensorferry/gpu';
import { hip } from './vendor.js';

/** AMD GPUs, through ROCm 6 or 7. Nothing is loaded until it is first used. */
export const hipBackend: GpuBackend = createGpuBackend(hip);
