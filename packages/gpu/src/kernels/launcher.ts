/** Starts a one-dimensional grid whose only argument is the struct at the head of `parameters`. */
export type Kernel<Stream = number> = (stream: Stream, blocks: number, threads: number) => void;

/** One device's kernels. A name starts with that of its unit in `kernels/` and an underscore. */
export interface Launcher<Stream = number> {
  kernel(name: string): Kernel<Stream>;
  readonly multiprocessors: number;
}

/** Pairs of a scale and a bias, or their address on the device. */
export type Factors = Float32Array | number;

/**
 * Queues a planned copy, which has `factors` if it scales. The addresses are those of the elements
 * whose indices are all zero.
 */
export type StridedLaunch<Stream = number> = (
  dst: number,
  src: number,
  stream: Stream,
  factors?: Factors,
) => void;

/** Filled just before each launch, which copies it. */
export const parameters = new ArrayBuffer(4096);

/** Threads in every block: `kThreads` in kernels/platform.cuh. */
export const THREADS = 256;

/** The widest access: `kPackBytes` in kernels/pack.cuh. */
export const PACK_BYTES = 16;

/** Device memory is read and written in pieces of this many bytes. */
export const SECTOR_BYTES = 32;

/** Shared memory has banks of this width. */
export const WORD_BYTES = 4;

/** HIP counts a grid's threads in 32 bits. */
export const MAX_BLOCKS = 2 ** 32 / THREADS - 1;
