import type { BackendError, ErrorCode } from '@tensorferry/core';

export const backendError = (
  code: ErrorCode,
  message: string,
  details?: Pick<BackendError, 'cause' | 'cure' | 'fatal'>,
): BackendError => Object.assign(new Error(message), { code }, details);
