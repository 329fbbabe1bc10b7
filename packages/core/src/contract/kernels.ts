import type { DType } from '../dtype.js';
import type { DevicePlace } from './backend.js';

/** Users' own kernels, in whatever language the backend compiles. */
export interface Kernels<Segment = unknown, Stream = unknown> {
  /**
   * Throws `INVALID_ARGUMENT`, with the compiler's messages, for source that it cannot use. Core
   * asks again for each further device on which the kernel is launched.
   */
  compile(device: number, request: KernelRequest): CompiledKernel<Segment, Stream>;
  compileAsync?(device: number, request: KernelRequest): Promise<CompiledKernel<Segment, Stream>>;
}

export interface KernelRequest {
  readonly source: string;
  /** Undefined asks for the only kernel in the source. */
  readonly name: string | undefined;
  /** For the compiler. */
  readonly options: readonly string[];
}

export interface CompiledKernel<Segment = unknown, Stream = unknown> {
  readonly name: string;
  readonly parameters: readonly KernelParameter[];
  /**
   * Queues the kernel, as a `CopyEngine` queues a copy. Core has checked each argument against its
   * parameter. Throws `INVALID_ARGUMENT` for sizes beyond the device's limits, and for an address
   * that is not aligned as the kernel needs. `sizes` and `args` are valid only during the call.
   */
  launch(sizes: LaunchSizes, args: readonly DeviceArgument<Segment>[], stream: Stream): void;
}

export type KernelParameter = ValueParameter | PointerParameter;

export interface ValueParameter {
  readonly kind: 'value';
  /** `bool`, an integer, or a float that can be cast. */
  readonly dtype: DType;
}

export interface PointerParameter {
  /** A kernel may also read what it writes. */
  readonly kind: 'read' | 'write';
  /** Undefined takes any. */
  readonly dtype: DType | undefined;
}

/** Each count is from 1 to 2^31 - 1, and `sharedBytes` may also be 0. */
export interface LaunchSizes {
  /** Blocks along x, y and z. */
  readonly grid: readonly [number, number, number];
  /** Threads in a block, along x, y and z. */
  readonly block: readonly [number, number, number];
  readonly sharedBytes: number;
}

/**
 * For a pointer: the first element of a row-major tensor, or null for no tensor or an empty one.
 * For a value: a number, with `bool` as 0 or 1 and a 16- or 8-bit float as its bits. A 64-bit
 * integer may be a bigint.
 */
export type DeviceArgument<Segment = unknown> = DevicePlace<Segment> | null | number | bigint;
