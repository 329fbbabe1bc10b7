// A backend needs only types, so it works with any copy of tensorferry.
export type {
  Allocator,
  Backend,
  BackendDescription,
  BackendError,
  CopyEngine,
  CopyPlan,
  DevicePlace,
  DType,
  ErrorCode,
  Guard,
  HostSpan,
  MemoryInfo,
  Streams,
  StridedCopy,
} from '@tensorferry/core';
