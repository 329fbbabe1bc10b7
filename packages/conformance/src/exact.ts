// A float32 fused multiply-add in whole numbers, which shares no trick with any device's.

/** Every float32 is a whole number of units of 2^-149. */
const UNIT_BITS = 149;
const SIGNIFICAND_BITS = 24;

const unitsOf = (value: number): bigint => BigInt(value * 2 ** UNIT_BITS);

export function fusedMultiplyAdd(a: number, b: number, c: number): number {
  // Infinities, NaNs and the sign of an exact zero come out right in ordinary arithmetic.
  if (![a, b, c].every(Number.isFinite)) return a * b + c;
  const sum = unitsOf(a) * unitsOf(b) + (unitsOf(c) << BigInt(UNIT_BITS));
  if (sum === 0n) return a * b + c;
  const magnitude = sum < 0n ? -sum : sum;
  const dropped = Math.max(magnitude.toString(2).length - SIGNIFICAND_BITS, UNIT_BITS);
  const step = 1n << BigInt(dropped);
  const [steps, twiceRest] = [magnitude / step, 2n * (magnitude % step)];
  const roundsUp = twiceRest > step || (twiceRest === step && steps % 2n === 1n);
  const rounded = Number(roundsUp ? steps + 1n : steps) * 2 ** (dropped - 2 * UNIT_BITS);
  // It is a float32 already, unless it overflows.
  return Math.fround(sum < 0n ? -rounded : rounded);
}
