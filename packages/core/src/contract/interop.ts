import type { HostSpan } from './backend.js';
import type { Keeper } from './sharing.js';

/** For devices whose memory has addresses that mean the same on every thread of the process. */
export interface Interop<Segment = unknown, Stream = unknown> {
  addressOf(segment: Segment): number;
  /** A segment for memory that someone else owns. Core never frees it. */
  segmentAt(device: number, address: number): Segment;
  /** The stream as native libraries take it. */
  streamAddress(stream: Stream): number;
  /** The driver's own number for the device. */
  ordinalOf(device: number): number;
  /** Makes the device current for native libraries on this thread. Returns the way to undo that. */
  enter(device: number): () => void;
  /** Keeps an allocated segment past the end of this thread. Core releases it before any `free`. */
  keep(device: number, segment: Segment): Keeper;
  /** `keep`, for what `Allocator.pin` did to a host segment. */
  keepPinned?(device: number, memory: HostSpan): Keeper;
  readonly dlpack?: DLPackSupport;
  readonly ipc?: IpcSupport<Segment>;
}

export interface DLPackSupport<Event = unknown> {
  /** The `DLDeviceType` of the device's memory, and that of host memory pinned for it. */
  readonly deviceType: number;
  readonly pinnedType: number;
  /** Makes another library's stream on `device` wait for the event's latest record. */
  holdBack(device: number, streamAddress: number, event: Event): void;
  /** Waits for all the work queued on the device so far, by any library. */
  synchronize(device: number): void;
  synchronizeAsync(device: number): Promise<void>;
}

export interface IpcSupport<Segment = unknown> {
  /** Bytes by which another process can open the whole segment. */
  handleOf(device: number, segment: Segment): Uint8Array;
  /** Throws `INVALID_ARGUMENT` for a handle that the driver refuses. The keeper closes it. */
  open(device: number, handle: Uint8Array): { address: number; nbytes: number; keeper: Keeper };
}
