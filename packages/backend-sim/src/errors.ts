import type { BackendError, ErrorCode } from '@tensorferry/core';

export function backendError(code: ErrorCode, message: string, fatal = false): BackendError {
  return Object.assign(new Error(message), { code, fatal });
}
