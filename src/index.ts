import { cpuBackend } from '@tensorferry/backend-cpu';
import { cudaBackend } from '@tensorferry/backend-cuda';
import { registerBackend } from '@tensorferry/core';

// Registering starts nothing: each backend loads its addon and driver on first use.
registerBackend(cpuBackend);
registerBackend(cudaBackend);

export * from '@tensorferry/core';
export * from '@tensorferry/formats';
