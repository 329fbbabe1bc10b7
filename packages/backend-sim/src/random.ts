/** A seeded generator: a counter, scrambled by MurmurHash3's finaliser. */
export class Random {
  #counter: number;

  constructor(seed: number) {
    this.#counter = scramble(seed) ^ Math.floor(seed / 2 ** 32);
  }

  /** A whole number from 0 up to, and not including, `limit`. */
  below(limit: number): number {
    this.#counter = (this.#counter + 0x9e3779b9) | 0;
    return Math.floor(((scramble(this.#counter) >>> 0) / 2 ** 32) * limit);
  }

  oneIn(odds: number): boolean {
    return this.below(odds) === 0;
  }
}

function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}
