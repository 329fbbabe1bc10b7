import type { HostSegment } from './host.js';

/** One thread's grip on some memory. It ends with `letGo`, or with the thread. */
export type Hold = number;

/**
 * An offer to keep some memory, as three addresses. Core at once calls `void* take(void* argument)`,
 * and later gives the result to `void release(void*)`, once and on any thread. A worker can be ended
 * before it takes the offer, which its backend must then drop.
 */
export interface Keeper {
  readonly take: number;
  readonly release: number;
  readonly argument: number;
}

/** Holds on memory that reach across threads and addons, and so are counted outside JavaScript. */
export interface HostSharing {
  holdSegment(segment: HostSegment): Hold;
  holdBuffer(buffer: ArrayBufferLike): Hold;
  adopt(keeper: Keeper): Hold;
  duplicate(hold: Hold): Hold;
  letGo(hold: Hold): void;

  /**
   * Starts a count of holders, which takes over `anchors` and lets go of them in order when it
   * reaches zero. Returns its first hold, by which the count is also known.
   */
  openCount(anchors: readonly Hold[]): Hold;
  /** Another hold on a count that this thread opened, unless it has ended. */
  rejoin(count: Hold): Hold | undefined;
  /** The counts that this thread opened, and that have ended since it last asked. */
  takeEnded(): readonly EndedCount[];
  /** `listener` runs on the event loop when there may be some. It keeps no process alive. */
  onEnded(listener: () => void): void;

  // Each of these three makes a new holder, given any hold on a count.
  /** A buffer that holds until its backing store is gone. */
  expose(hold: Hold, address: number, nbytes: number): ArrayBuffer;
  /** A key that holds until it is redeemed, or until no thread and no message refers to it. */
  issueKey(hold: Hold, note: string): SharedArrayBuffer;
  /**
   * A capsule that holds until its consumer calls the deleter. Let go of `slot` once the capsule is
   * collected, and no sooner: that deletes a tensor that no one consumed.
   */
  toCapsule(hold: Hold, tensor: DLPackTensor): { capsule: object; slot: Hold };

  /** These two give undefined for a key that is spent, or that `issueKey` did not make. */
  readKey(key: SharedArrayBuffer): string | undefined;
  redeemKey(key: SharedArrayBuffer): Hold | undefined;
  readCapsule(capsule: unknown): DLPackTensor | CapsuleProblem;
  /** Consumes a capsule that has a tensor of any version. Letting go calls its deleter. */
  takeCapsule(capsule: object): Hold;
}

export interface EndedCount {
  readonly count: Hold;
  /** A capsule was among its holders, whose consumer may have left work queued on any stream. */
  readonly hadCapsule: boolean;
}

export type CapsuleProblem = 'no capsule' | 'consumed' | 'other version' | 'malformed';

/** The fields of a `DLManagedTensorVersioned`. */
export interface DLPackTensor {
  /** Of index [0, 0, ...]: `data` plus `byte_offset`. */
  readonly address: number;
  readonly deviceType: number;
  readonly deviceId: number;
  readonly code: number;
  readonly bits: number;
  readonly lanes: number;
  readonly shape: readonly number[];
  /** Undefined means row-major. */
  readonly strides: readonly number[] | undefined;
  readonly readOnly: boolean;
}
