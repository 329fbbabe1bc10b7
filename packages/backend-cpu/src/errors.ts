import type { BackendError, ErrorCode } from '@tensorferry/core';

export function backendError(
  code: ErrorCode,
  message: string,
  details?: { cure?: string; cause?: unknown },
): BackendError {
  return Object.assign(new Error(message), { code }, details);
}
