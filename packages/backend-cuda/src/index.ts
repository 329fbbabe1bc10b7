import { createGpuBackend, type GpuBackend } from '@tensorferry/gpu';
import { cuda } from './vendor.js';

/** NVIDIA GPUs, through the driver alone. Nothing is loaded until it is first used. */
export const cudaBackend: GpuBackend = createGpuBackend(cuda);
