import { createHash } from 'node:crypto';

/** A stream of numbers in [0, 1) that depends on the seed alone. */
export class Random {
  #block: Buffer;
  #at = 0;

  constructor(seed: string) {
    this.#block = expand(seed);
  }

  next(): number {
    if (this.#at === this.#block.length) [this.#block, this.#at] = [expand(this.#block), 0];
    this.#at += 4;
    return this.#block.readUInt32LE(this.#at - 4) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)];
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const keyed = items.map((item) => ({ item, key: this.next() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }
}

function expand(seed: string | Buffer): Buffer {
  return createHash('shake256', { outputLength: 4096 }).update(seed).digest();
}
