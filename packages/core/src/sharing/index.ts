export { type LoanRequest, withSegments, withSegmentsAsync } from '../tensor/lend.js';
export {
  type Capsule,
  fromDLPack,
  type ToDLPackOptions,
  toDLPack,
  toDLPackAsync,
} from './dlpack.js';
export { type FromIpcOptions, fromIpc, type IpcHandle, toIpc, toIpcAsync } from './ipc.js';
export { type FromSegmentOptions, fromSegment, streamPointer } from './segments.js';
export { receive, revoke, share, shareAsync, type Ticket } from './tickets.js';
