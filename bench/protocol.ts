/**
 * Each contender is a process that greets and then answers requests, one line of JSON each.
 * It only makes calls and reads its clock; how often is decided for all of them in measure.ts.
 */
import type { Operation } from './workload.js';

export interface Greeting {
  /** Versions and hardware, a line each. */
  about: string[];
  /** The device that the contender's name for it resolved to. */
  device: string;
}

export interface Assignment {
  operation: Operation;
  async: boolean;
  /** See `Inputs.fileFor`. */
  input: string;
  /** Where to save a checkpoint. */
  output: string;
}

export interface Timing {
  /** From an idle device to an idle device, for all the calls together. */
  seconds: number;
  /** The process's peak resident memory, less what it held with the driver just started. */
  addedBytes: number;
  /** For async calls, how many seconds late each tick of a timer was. */
  stalls?: number[];
}

export interface Requests {
  prepare(assignment: Assignment): object;
  time(batch: { calls: number }): Timing;
  /** Waits for the contender's threads to sleep. */
  rest(nothing: object): object;
  /**
   * Frees everything, and if asked first describes the last call's outputs.
   * A line is: name, dtype, sizes joined by
   * `x`, `row-major` or `strided`, and the digest. That is the CRC-32 of the little-endian CRC-32s
   * of each MiB in row-major order, so threads can share it.
   */
  finish(wanted: { describe: boolean }): { outputs: string[] };
}

export type Request = {
  [Name in keyof Requests]: { request: Name } & Parameters<Requests[Name]>[0];
}[keyof Requests];

/** Sent in place of a greeting or an answer. */
export interface Refusal {
  refused: 'unsupported' | 'failed';
  reason: string;
}

/** Work that a library cannot do. It has the code of tensorferry's own error for that. */
export class Unsupported extends Error {
  readonly code = 'UNSUPPORTED';
}

export function refusalFor(error: unknown): Refusal {
  const { code, message = String(error) } = Object(error);
  return { refused: code === 'UNSUPPORTED' ? 'unsupported' : 'failed', reason: message };
}
