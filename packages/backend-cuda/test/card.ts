// The real NVIDIA GPU of this machine, if there is one.
import { createGpuBackend } from '@tensorferry/gpu';
import { cuda } from '../src/vendor.js';

// Other tests may have been pointed at the stand-in.
export const REAL = {
  TENSORFERRY_CUDA_LIBRARY: '',
  TENSORFERRY_NVRTC_LIBRARY: '',
  TENSORFERRY_CUDA_DEVICES: '',
};

export const openCard = (variables) =>
  createGpuBackend(cuda, { ...process.env, ...REAL, ...variables });

/** Why there is none, or nothing. */
export const cardAbsence = (() => {
  try {
    openCard().guard.deviceCount();
    return '';
  } catch (error) {
    return error.message;
  }
})();
