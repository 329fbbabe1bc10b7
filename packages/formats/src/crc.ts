// A CRC-32 is a polynomial modulo a fixed one, with x^0 in the top bit. Appending n bytes to some
// data multiplies its CRC by x^(8n), so the CRCs of parts give that of the whole.
const POLYNOMIAL = 0xedb88320;
const X_TO_THE_8 = 1 << 23;

/** x^(8n) for each n that is a power of two, as far as they have been needed. */
const factors = [X_TO_THE_8];

export function joinCrcs(first: number, second: number, secondBytes: number): number {
  let shifted = first;
  for (let left = secondBytes, bit = 0; left > 0 && shifted !== 0; left = Math.floor(left / 2)) {
    factors[bit] ??= multiply(factors[bit - 1], factors[bit - 1]);
    if (left % 2 === 1) shifted = multiply(shifted, factors[bit]);
    bit++;
  }
  return (shifted ^ second) >>> 0;
}

function multiply(a: number, b: number): number {
  let product = 0;
  for (let bits = a | 0, term = b; bits !== 0; bits <<= 1) {
    if (bits < 0) product ^= term;
    term = term & 1 ? (term >>> 1) ^ POLYNOMIAL : term >>> 1;
  }
  return product;
}
