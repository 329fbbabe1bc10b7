import type { BackendError, ErrorCode } from '@tensorferry/core';

interface Details {
  readonly cure?: string;
  readonly fatal?: boolean;
  /** The driver's own result code. */
  readonly status?: number;
}

export class GpuError extends Error implements BackendError {
  readonly code: ErrorCode;
  readonly cure?: string;
  readonly fatal: boolean;
  readonly status?: number;

  constructor(code: ErrorCode, message: string, details: Details = {}) {
    super(message);
    this.code = code;
    this.cure = details.cure;
    this.fatal = details.fatal ?? false;
    this.status = details.status;
  }
}

export const unavailable = (message: string, cure: string): GpuError =>
  new GpuError('DEVICE_UNAVAILABLE', message, { cure });

export const isFatal = (error: unknown): boolean => error instanceof GpuError && error.fatal;

export const messageOf = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error)).trim();
