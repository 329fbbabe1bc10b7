// A kernel's parameters, as prelude/signature.cuh spells them out in a symbol.
import type { DType, KernelParameter } from '@tensorferry/core';
import { GpuError } from '../errors.js';

/** `GridLaunch::kMaxArguments` in native/grid-launch.h. */
const MAX_PARAMETERS = 128;

const ROLES = ['value', 'read', 'write', 'unsupported'] as const;

// biome-ignore format: the order of `Element` is easier to compare in rows
const ELEMENTS: readonly (DType | undefined)[] = [
  undefined, 'bool', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64',
  'float16', 'bfloat16', 'float32', 'float64', 'float8_e4m3fn', 'float8_e5m2', 'complex64', 'complex128',
];

export type Parameter = KernelParameter & { readonly alignment: number };

export const signatureOf = (kernel: string): string =>
  `tensorferry::signature<decltype(tensorferry::describe(${kernel}))>`;

export function parametersIn(symbol: string, kernel: string): Parameter[] {
  // The Itanium C++ ABI writes the unsigned template argument 7 as Lj7E.
  const numbers = Array.from(symbol.matchAll(/Lj(\d+)E/g), ([, digits]) => Number(digits));
  const count = numbers.length / 3;
  if (count > MAX_PARAMETERS) {
    throw new GpuError(
      'UNSUPPORTED',
      `${kernel} has ${count} parameters, and the limit is ${MAX_PARAMETERS}`,
    );
  }
  return Array.from({ length: count }, (_, index): Parameter => {
    const [role, element, alignment] = numbers.slice(3 * index);
    const [kind, dtype] = [ROLES[role], ELEMENTS[element]];
    if (kind === 'read' || kind === 'write') return { kind, dtype, alignment };
    if (kind === 'value' && dtype) return { kind, dtype, alignment };
    throw new GpuError(
      'UNSUPPORTED',
      `parameter ${index + 1} of ${kernel} is neither a number nor a pointer to a tensor's elements`,
      { cure: 'pass each field or pointer as a parameter of its own' },
    );
  });
}
