import { isMainThread } from 'node:worker_threads';
import { backendError } from './errors.js';

/** Dawn crashes if a `GPU` is collected before its devices and their buffers, so none ever is. */
const instances = new Set<GPU>();

export function keepAlive(gpu: GPU): GPU {
  instances.add(gpu);
  return gpu;
}

/** The fastest adapter's device, with buffers as large as it allows. */
export async function requestDevice(gpu?: GPU): Promise<GPUDevice> {
  const instance = gpu ?? (await loadDawn());
  const adapter = await instance.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) {
    throw backendError('DEVICE_UNAVAILABLE', 'WebGPU found no adapter', {
      cure: "install your GPU's driver; on Linux, its Vulkan driver and libvulkan.so.1",
    });
  }
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  return adapter.requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } });
}

async function loadDawn(): Promise<GPU> {
  // Any call of Dawn's aborts once its thread may no longer run JavaScript, and a worker gets no
  // warning of that. A caller who brings their own `GPU` has taken the risk already.
  if (!isMainThread) {
    const problem =
      'Dawn is not started in a worker, since stopping one that uses it aborts the process';
    throw backendError('DEVICE_UNAVAILABLE', problem, {
      cure: 'use the main thread or a child process; if the worker always ends by itself, pass webgpuBackend({ gpu })',
    });
  }
  const { create } = await import('webgpu').catch((cause: Error) => {
    throw backendError('DEVICE_UNAVAILABLE', `the webgpu package did not load (${cause.message})`, {
      cause,
      cure: 'install it on macOS, Windows, or Linux with glibc 2.34 or later',
    });
  });
  return keepAlive(create([]));
}
