import type { Interop } from './interop.js';
import type { Kernels } from './kernels.js';
import type { CopyPlan, ScaledPlan } from './plan.js';

/**
 * A kind of device. Optional methods are its capabilities, and core has a fallback for each.
 * Devices are numbered from 0. Core caches memory, orders work and checks every argument.
 */
export interface Backend<Segment = unknown, Stream = unknown, Event = unknown> {
  /** The name before the colon in a device's name: lower-case letters, digits and underscores. */
  readonly type: string;
  readonly apiVersion: 1;
  readonly allocator: Allocator<Segment>;
  readonly copyEngine: CopyEngine<Segment, Stream>;
  readonly guard: Guard<Stream, Event>;
  readonly kernels?: Kernels<Segment, Stream>;
  readonly interop?: Interop<Segment, Stream>;
  /**
   * Does slow start-up off the event loop: the driver's with no argument, else that device's.
   * It is only a head start. Any other call may come first or meanwhile, and must still work.
   */
  prepare?(device?: number): Promise<void>;
  /** As much of `prepare(device)` as allocating and flat copies need, where the rest can be slow. */
  prepareFlat?(device: number): Promise<void>;
  describe?(): BackendDescription;
}

export interface BackendDescription {
  /** One line for each device, such as its model and memory. */
  readonly devices: readonly string[];
  /** Facts for the user, such as the driver's version or why a slow path is in use. */
  readonly notes: readonly string[];
}

export interface Allocator<Segment = unknown> {
  /** `nbytes` is a positive multiple of 512. Throws `OUT_OF_MEMORY` when there is no room. */
  allocate(device: number, nbytes: number): Segment;
  allocateAsync?(device: number, nbytes: number): Promise<Segment>;
  /** No queued work uses the segment any more. */
  free(device: number, segment: Segment): void;
  /** For devices that report failures late. Core splits no segment, and reuses no spoiled one. */
  isSpoiled?(device: number, segment: Segment): boolean;
  memoryInfo?(device: number): MemoryInfo;
  /** Asked once for each device. */
  limits?(device: number): MemoryLimits;
  /** Page-locks a whole host segment for every device of this backend, working through `device`. */
  pin?(device: number, memory: HostSpan): void;
  pinAsync?(device: number, memory: HostSpan): Promise<void>;
  unpin?(device: number, memory: HostSpan): void;
}

export interface MemoryLimits {
  /**
   * What the offsets and sizes given to `write`, `read`, `copy` and `copyPeer` must be multiples
   * of: a power of two up to 512, and 1 by default. Core widens the others or uses a strided copy.
   */
  readonly alignment?: number;
  /** No tensor can be larger. At least 1 MiB. */
  readonly maxSegmentBytes?: number;
  /** False gives each storage a segment of its own. */
  readonly splittable?: boolean;
}

export interface MemoryInfo {
  readonly free: number;
  readonly total: number;
}

/**
 * With `Guard.streams`, each call queues its work on `stream`, and host memory stays valid until
 * that work is done. Without, `stream` is undefined, calls take effect in order, and host memory
 * is finished with when the call returns.
 * No call is empty, and no destination overlaps its source.
 */
export interface CopyEngine<Segment = unknown, Stream = unknown> {
  /** The host memory is usually pinned, where the allocator can pin, but need not be. */
  write(dst: DevicePlace<Segment>, src: HostSpan, stream: Stream): void;
  /** An engine has `read`, `readAsync` or both. Core uses `read` where there is one. */
  read?(dst: HostSpan, src: DevicePlace<Segment>, stream: Stream): void;
  /** Reads the bytes as they are at this point of the queue, and resolves once `dst` has them. */
  readAsync?(dst: HostSpan, src: DevicePlace<Segment>, stream: Stream): Promise<void>;
  /** Copies bytes within one device. */
  copy?(dst: DevicePlace<Segment>, src: DevicePlace<Segment>, nbytes: number, stream: Stream): void;
  /** Readies a copy that runs on `device`, or declines it. Core keeps the result with the plan. */
  planStrided?(device: number, plan: CopyPlan): StridedCopy<Segment, Stream> | undefined;
  /** `planStrided` for a copy with a scale and bias. */
  planScaled?(device: number, plan: ScaledPlan): ScaledCopy<Segment, Stream> | undefined;
  /** Does many copies within one device, in any order, or declines them all by returning false. */
  copyMany?(device: number, copies: readonly RowCopy<Segment>[], stream: Stream): boolean;
  /**
   * Repeats `pattern` (1, 2, 4, 8 or 16 bytes; `dst` is aligned to it) over `nbytes`, or declines
   * by returning false. The pattern is valid only during the call.
   */
  fill?(dst: DevicePlace<Segment>, pattern: Uint8Array, nbytes: number, stream: Stream): boolean;
  /** Copies bytes between two devices, with or without peer access, on the source's stream. */
  copyPeer?(
    dst: DevicePlace<Segment>,
    src: DevicePlace<Segment>,
    nbytes: number,
    stream: Stream,
  ): void;
  /** Lets strided copies on `device` write the memory of `peer`, if it can. Asked once a pair. */
  enablePeerAccess?(device: number, peer: number): boolean;
}

/** `dst` and `src` are where index [0, 0, ...] lies. Each is aligned to its element's width. */
export type StridedCopy<Segment = unknown, Stream = unknown> = (
  dst: DevicePlace<Segment>,
  src: DevicePlace<Segment>,
  stream: Stream,
) => void;

/**
 * `factors` is a scale, then a bias, for each index of the plan's `factorDim`. Up to 16 pairs come
 * as an array that is valid only during the call, and more as float32 on the device, aligned to 8 bytes.
 */
export type ScaledCopy<Segment = unknown, Stream = unknown> = (
  dst: DevicePlace<Segment>,
  src: DevicePlace<Segment>,
  factors: Float32Array | DevicePlace<Segment>,
  stream: Stream,
) => void;

/** `rows` runs of `rowBytes` each, at most 1 MiB in all, with any alignment. */
export interface RowCopy<Segment = unknown> {
  readonly dst: DevicePlace<Segment>;
  readonly src: DevicePlace<Segment>;
  readonly rows: number;
  readonly rowBytes: number;
  /** Bytes from the start of one row to that of the next: from 0 to 2^31 - 1. */
  readonly dstPitch: number;
  readonly srcPitch: number;
}

export interface DevicePlace<Segment = unknown> {
  readonly device: number;
  readonly segment: Segment;
  /** In bytes. */
  readonly offset: number;
}

export interface HostSpan {
  readonly address: number;
  readonly nbytes: number;
  /** The same memory, for backends written in JavaScript. Do not keep it past the work. */
  bytes(): Uint8Array;
}

export interface Guard<Stream = unknown, Event = unknown> {
  /**
   * To report a missing driver, throw with a `cure`. A backend that can only start asynchronously
   * throws `UNSUPPORTED` until `prepare()` has settled, and is asked again.
   */
  deviceCount(): number;
  /**
   * For drivers with a current device. Core sets it around each call, to the device of the stream
   * if the call takes one and else to that of its other arguments, and then restores it.
   */
  getDevice?(): number;
  setDevice?(device: number): void;
  readonly streams?: Streams<Stream, Event>;
  /** For a device with one hidden queue and no streams: resolves when its work so far is done. */
  whenIdle?(device: number): Promise<void>;
}

/** Queues that run in order within themselves, and in any order against each other. */
export interface Streams<Stream = unknown, Event = unknown> {
  /** Core makes a bounded number for each device and keeps them. */
  createStream(device: number): Stream;
  synchronizeStream(stream: Stream): void;
  createEvent(device: number, timing: boolean): Event;
  destroyEvent(event: Event): void;
  /** The event belongs to the stream's device, and any earlier record of it has completed. */
  record(event: Event, stream: Stream): void;
  /** Later work on `stream` waits for the event's latest record, which may be another device's. */
  wait(stream: Stream, event: Event): void;
  query(event: Event): boolean;
  synchronizeEvent(event: Event): void;
  /** Settles even after a device fault, and keeps the process alive until then. */
  whenDone(event: Event): Promise<void>;
  /** Milliseconds between two completed timing events of one device. */
  elapsed(earlier: Event, later: Event): number;
}
