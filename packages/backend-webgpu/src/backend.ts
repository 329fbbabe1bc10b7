import { inspect } from 'node:util';
import type { Backend } from '@tensorferry/core';
import { WORD_BYTES } from './commands.js';
import { backendError } from './errors.js';
import { Session } from './session.js';
import { keepAlive, requestDevice } from './start.js';

export interface WebGPUOptions {
  /** Holds the tensors, and stays the caller's to destroy. By default the backend requests one. */
  readonly device?: GPUDevice | undefined;
  /** Where the device comes or came from. The backend keeps it alive, as Dawn needs. */
  readonly gpu?: GPU | undefined;
  /** The name before the colon. Default: `'webgpu'`. */
  readonly type?: string | undefined;
}

export type WebGPUBackend = Backend<GPUBuffer, undefined, never>;

/** A plugin with one device, whose segments are `GPUBuffer`s. */
export function webgpuBackend(options: WebGPUOptions = {}): WebGPUBackend {
  checkOptions(options);
  const { gpu, type = 'webgpu' } = options;
  let { device } = options;
  if (gpu) keepAlive(gpu);
  let starting: Promise<void> | undefined;
  let startFailure: unknown;
  let started: Session | undefined;

  async function start(): Promise<void> {
    try {
      device ??= await requestDevice(gpu);
    } catch (error) {
      startFailure = error;
    }
  }

  function session(): Session {
    if (!device) throw startFailure ?? backendError('UNSUPPORTED', 'WebGPU has yet to start');
    started ??= new Session(device);
    return started;
  }

  return {
    type,
    apiVersion: 1,
    prepare: () => (starting ??= start()),
    describe: () => session().describe(),
    allocator: {
      allocate: (_, nbytes) => session().allocate(nbytes),
      allocateAsync: (_, nbytes) => session().allocateAsync(nbytes),
      free: (_, buffer) => buffer.destroy(),
      isSpoiled: (_, buffer) => session().monitor.isSpoiled(buffer),
      limits: () => ({
        alignment: WORD_BYTES,
        maxSegmentBytes: session().device.limits.maxBufferSize,
        // A shader may not read one part of a buffer and write another.
        splittable: false,
      }),
    },
    copyEngine: {
      write: (dst, src) => session().write(dst, src),
      readAsync: (dst, src) => session().reader.read(dst, src),
      copy: (dst, src, nbytes) => session().copy(dst, src, nbytes),
      planStrided: (_, plan) => session().kernels.plan(plan),
      fill: (dst, pattern, nbytes) => session().fill(dst, pattern, nbytes),
    },
    guard: {
      deviceCount() {
        session();
        return 1;
      },
      whenIdle: () => session().monitor.whenIdle(),
    },
  };
}

function checkOptions(options: WebGPUOptions): void {
  const refuse = (problem: string, value: unknown) =>
    backendError(
      'INVALID_ARGUMENT',
      `webgpuBackend: ${problem}, not ${inspect(value, { depth: 0, breakLength: Infinity })}`,
    );
  if (!options || typeof options !== 'object' || 'queue' in options) {
    throw refuse('pass { device?, gpu?, type? }', options);
  }
  const { device, gpu, type: _, ...unknown } = options;
  if (Object.keys(unknown).length > 0) throw refuse('pass only device, gpu and type', unknown);
  if (device !== undefined && !device?.queue) throw refuse('device must be a GPUDevice', device);
  if (gpu !== undefined && !gpu?.requestAdapter) throw refuse('gpu must be a GPU', gpu);
}
