import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { backendError } from './errors.js';
import type { Settings } from './settings.js';

/** Cuts `total` units of work into pieces of `grain`. The first piece is short by `shift`. */
type Split = [total: number, grain: number, shift: number];

/** One host's side of native/addon.cc. It checks no arguments. */
export interface Native {
  readonly threads: number;
  /** How many of `INSTRUCTION_SETS` the processor runs. */
  readonly instructionSets: number;
  /** Describes the next copy. Writing numbers here is far cheaper than passing them. */
  readonly copyNumbers: Float64Array;

  /** A scaled copy is given its pairs of a scale and a bias. */
  copyNow(pairs?: Float32Array): void;
  copyRunsNow(runs: Float64Array, count: number, nbytes: number): void;
  /** This and the next four return a job, which must be passed to `wait` once. */
  startCopy(pairs: Float32Array | undefined, ...tiles: Split): number;
  startRuns(runs: Float64Array, count: number, ...bytes: Split): number;
  startRead(fd: number, position: number, dst: number, ...bytes: Split): number;
  startDirectRead(fd: number, position: number, dst: number, ...bytes: Split): number;
  startWrite(fd: number, position: number, src: number, ...bytes: Split): number;
  /** Whether this byte of a file on a local disk is out of the page cache. Asking brings it in. */
  isUncached(fd: number, position: number): boolean;
  advance(fd: number, nbytes: number): number;
  /** Whether the page cache had all the bytes. */
  readCached(fd: number, position: number, dst: number, nbytes: number): boolean;
  /** Returns 0, a value of errno, or -1 for an early end of file. */
  wait(job: number): number;
  /** Has the job reported to `onJobsDone`. */
  detach(job: number): void;
  keepAlive(alive: boolean): void;

  /** Returns 0 when there is no room. */
  allocate(nbytes: number): number;
  free(address: number): void;
  usedBytes(): number;
  limit(): number;
  setLimit(nbytes: number): void;
  isResident(address: number): boolean;
  adviseHugePages(address: number, nbytes: number): void;

  addressOf(view: Uint8Array): number;
  hold(buffer: ArrayBufferLike): number;
  letGo(hold: number): void;
  window(address: number, nbytes: number): ArrayBuffer;
  expose(segment: number, offset: number, nbytes: number, watch: number): ArrayBuffer;

  newWatch(): number;
  watch(target: object): number;
  unwatch(watch: number): void;
  sweep(): number[];
  collectGarbage(): void;
}

type JobsDone = (jobs: number[]) => void;

interface Addon {
  /** The first call in the process sets up the threads and the limit, which all hosts share. */
  open(threads: number, standIn: boolean, memoryLimit: number, onJobsDone: JobsDone): Native;
}

export function openNative(settings: Settings, onJobsDone: JobsDone): Native {
  return loadAddon().open(settings.threads, settings.standIn, settings.memoryLimit, onJobsDone);
}

function loadAddon(): Addon {
  const path = fileURLToPath(new URL('../build/cpu.node', import.meta.url));
  try {
    return createRequire(import.meta.url)(path);
  } catch (cause) {
    const reason = String(cause).split('\n')[0];
    const platform = `${process.platform}-${process.arch}`;
    throw backendError('DEVICE_UNAVAILABLE', `cannot load ${path}: ${reason}`, {
      cure: `build it for ${platform}: install a C++17 compiler, then install tensorferry from its git repository, or run "npm run build" in a checkout`,
      cause,
    });
  }
}
