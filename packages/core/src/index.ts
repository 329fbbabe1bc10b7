export type * from './contract/backend.js';
export type * from './contract/errors.js';
export type * from './contract/host.js';
export type * from './contract/interop.js';
export type * from './contract/kernels.js';
export type * from './contract/plan.js';
export type * from './contract/sharing.js';
export type { RouteDescription } from './copy/describe-route.js';
export {
  type FileEntry,
  type FileOptions,
  readInto,
  type WriteOptions,
  writeFrom,
} from './copy/files.js';
export type { ByteReader, ByteWriter } from './copy/media.js';
export {
  checkDType,
  DTYPES,
  type DType,
  dtypeWidth,
  isFloat,
  type TypedArray,
  type TypedArrayOf,
} from './dtype.js';
export { FerryError } from './errors.js';
export * from './kernels/index.js';
export { MAX_DIMS } from './layout/layout.js';
export type { ConcreteFormat, MemoryFormat } from './layout/memory-format.js';
export { emptyCache, type MemoryStats, memoryStats, setMemoryLimit } from './memory/manage.js';
export { type LiveAllocation, memorySnapshot, recordAllocations } from './memory/snapshot.js';
export { createEvent, Event } from './order/events.js';
export {
  createStream,
  currentStream,
  Stream,
  synchronize,
  synchronizeAsync,
  withStream,
} from './order/streams.js';
export { Device, type DeviceLike } from './runtime/device.js';
export { currentDevice, device, deviceAsync, devices, withDevice } from './runtime/devices.js';
export { registerBackend, registeredBackend } from './runtime/registry.js';
export { type BackendReport, backendReports } from './runtime/report.js';
export * from './sharing/index.js';
export type { AsyncOptions, ToOptions } from './tensor/convert.js';
export { type CopyPair, copyAll, copyAllAsync } from './tensor/copy-all.js';
export { emptyAll, type TensorSpec } from './tensor/empty-all.js';
export {
  type EmptyOptions,
  empty,
  type FromBufferOptions,
  fromBuffer,
  full,
  type TensorOptions,
  tensor,
  zeros,
} from './tensor/factories.js';
export { cat, catAsync, stack, stackAsync } from './tensor/join.js';
export type { Access, Loan } from './tensor/lend.js';
export { type Moved, moveAll, moveAllAsync, type Tensors } from './tensor/move-all.js';
export { type CopyRoute, routeOf } from './tensor/route-of.js';
export type { Factor, ScaleOptions } from './tensor/scaling.js';
export { scope, unscoped } from './tensor/scope.js';
export { Storage } from './tensor/storage.js';
export { type ResizeOptions, Tensor } from './tensor/tensor.js';
export type { Complex, Nested, NestedInput, Scalar, ValueOf } from './tensor/values.js';
export type { TraceEvent } from './trace/recorder.js';
export { startTrace, type Trace, type TraceData } from './trace/trace.js';
