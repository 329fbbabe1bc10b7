// The command and the root package share this module, so that a plugin that the command loads may
// import the root package without registering these a second time.
import { cpuBackend } from '@tensorferry/backend-cpu';
import { cudaBackend } from '@tensorferry/backend-cuda';
import { hipBackend } from '@tensorferry/backend-hip';
import { registerBackend } from '@tensorferry/core';

// Registering starts nothing: each backend loads its addon and driver on first use.
registerBackend(cpuBackend);
registerBackend(cudaBackend);
registerBackend(hipBackend);
