import type { BackendDescription, MemoryInfo } from './backend.js';
import type { CopyPlan, ScaledPlan } from './plan.js';
import type { HostSharing } from './sharing.js';

/** The plugin that provides the `cpu` device and all host memory. */
export interface HostBackend {
  readonly type: 'cpu';
  readonly apiVersion: 1;
  /** Called once, on first use. */
  createHost(): Host;
}

/** Work that is under way. Either way of waiting may be used, at any time and more than once. */
export interface Pending {
  /** Blocks until the work is done, and throws if it failed. */
  wait(): void;
  /** Keeps the process alive until it settles. */
  promise(): Promise<void>;
}

export interface HostSegment {
  /** Aligned to a page. */
  readonly address: number;
  readonly nbytes: number;
}

/**
 * Work on the host's threads, or undefined if it was so short that it is already done. Core waits
 * for every job, and keeps its memory and files alive until then.
 */
export type HostJob = Pending | undefined;

/** Takes the addresses of index [0, 0, ...], which need no alignment. */
export type HostCopy = (dst: number, src: number) => HostJob;

/** `factors` is a scale, then a bias, for each index of the plan's `factorDim`. It is not kept. */
export type HostScaledCopy = (dst: number, src: number, factors: Float32Array) => HostJob;

export type FileRead = (position: number, dst: number, nbytes: number) => Pending;

export interface Host {
  readonly memory: HostMemory;
  readonly watcher: Watcher;
  readonly sharing: HostSharing;
  /** A copy that moves more than this leaves little in the caches, and should bypass them. */
  readonly cacheBytes: number;
  /** How many work on one job. */
  readonly threads: number;
  planCopy(plan: CopyPlan): HostCopy;
  planScaled(plan: ScaledPlan): HostScaledCopy;
  /** A flat copy. `streaming` says that no CPU reads `dst` soon, so it should bypass the caches. */
  copyBytes(dst: number, src: number, nbytes: number, streaming: boolean): HostJob;
  /** Many flat copies, in any order: a destination, a source and a length each. It keeps no `runs`. */
  copyRuns(runs: readonly number[]): HostJob;
  /**
   * Reads the whole range, and never waits for a disk on the calling thread. An early end of the
   * file fails with `BAD_FILE`; other failures have Node's codes, such as `EIO`.
   */
  readFile(fd: number, position: number, dst: number, nbytes: number): Pending;
  /** `readFile`, for a caller that is about to read most of this range. */
  planReads(fd: number, position: number, nbytes: number): FileRead;
  writeFile(fd: number, position: number, src: number, nbytes: number): Pending;
  /**
   * Moves a descriptor's own position on, and returns where it was. -1, with nothing done, unless
   * it is a regular file that is not being appended to.
   */
  advance(fd: number, nbytes: number): number;
  describe(): BackendDescription;
}

export interface HostMemory {
  /** Throws `OUT_OF_MEMORY` past the limit, or when the system has no room. */
  allocate(nbytes: number): HostSegment;
  /** The bytes stop counting at once; a large segment is unmapped off the calling thread. */
  free(segment: HostSegment): void;
  /** `total` is the limit, and `free` what all threads of the process together have left of it. */
  info(): MemoryInfo;
  setLimit(nbytes: number): void;
  /** An ordinary zeroed buffer, on huge pages where it is large. */
  createBuffer(nbytes: number): ArrayBuffer;
  /** Valid for as long as the buffer is reachable and not detached, or is held. */
  addressOf(buffer: ArrayBufferLike): number;
  /** Keeps a buffer's memory where it is, even through a transfer. Returns the way to let go. */
  hold(buffer: ArrayBufferLike): () => void;
  /** A window on memory that the caller keeps alive. */
  view(address: number, nbytes: number): Uint8Array;
  /**
   * A buffer for users. The watcher reports `watch` once nothing holds its backing store, and the
   * segment outlives this worker until then.
   */
  expose(segment: HostSegment, offset: number, nbytes: number): ExposedBuffer;
}

export interface ExposedBuffer {
  readonly buffer: ArrayBuffer;
  readonly watch: number;
}

/** Weak references that clear in the turn of the collection, which JavaScript's own do not. */
export interface Watcher {
  watch(target: object): number;
  unwatch(watch: number): void;
  /** Returns the watches whose targets are gone, and forgets them. */
  sweep(): Iterable<number>;
  /** Forces a full collection, after which `sweep` finds everything unreachable. */
  collectGarbage(): void;
}
