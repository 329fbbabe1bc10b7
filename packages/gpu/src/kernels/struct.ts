import { type Factors, parameters } from './launcher.js';

/** The struct of the next launch. */
export const outgoing = new Int32Array(parameters);
const outgoingFloats = new Float32Array(parameters);
const draft = new Int32Array(outgoing.length);

/** Sets a 64-bit field of the next launch, counting such fields from the start of the struct. */
export function setField(index: number, value: number): void {
  outgoing[2 * index] = value;
  outgoing[2 * index + 1] = Math.floor(value / 2 ** 32);
}

/** Readies the next launch from a finished struct. */
export function setStruct(struct: Int32Array, dst: number, src: number): void {
  outgoing.set(struct);
  setField(0, dst);
  setField(1, src);
}

/** Puts a `Factors` of kernels/scale.cuh after a finished struct. */
export function setFactors(struct: Int32Array, factors: Factors): void {
  const field = Math.ceil(struct.length / 2);
  const onDevice = typeof factors === 'number';
  setField(field, onDevice ? factors : 0);
  if (!onDevice) outgoingFloats.set(factors, 2 * field + 2);
}

/**
 * Lays out a kernel's struct, field by field, after the two addresses with which it starts.
 * Writers share their memory, so one must be finished before the next is made.
 */
export class StructWriter {
  #at = 4;

  int32(value: number): this {
    draft[this.#at++] = value;
    return this;
  }

  /** A `Divisor` of kernels/divisor.cuh, by Granlund and Montgomery's method. */
  divisor(value: number): this {
    const shift = 32 - Math.clz32(value - 1);
    const excess = ((1 << shift) >>> 0) - value;
    return this.int32(value)
      .int32(Math.floor((2 ** 32 * excess) / value) + 1)
      .int32(shift);
  }

  /** A `SmallDivisor` of kernels/divisor.cuh. */
  smallDivisor(value: number): this {
    return this.int32(Math.ceil(2 ** 31 / value));
  }

  /** Passes over the unused end of an array. */
  skip(nbytes: number): this {
    this.#at += nbytes / 4;
    return this;
  }

  /** Passes over the rest of an inner struct, which starts the outer one and has `nbytes`. */
  skipTo(nbytes: number): this {
    this.#at = nbytes / 4;
    return this;
  }

  finish(): Int32Array {
    return draft.slice(0, this.#at);
  }
}
