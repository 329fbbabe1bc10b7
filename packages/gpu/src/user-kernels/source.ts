// The little that is read from a user's source. What must be exact comes from the compiler.
import type { KernelRequest } from '@tensorferry/core';
import { GpuError } from '../errors.js';

const COMMENTS_AND_STRINGS = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\\n])*"/g;

export function onlyKernelIn(source: string): string {
  const names = kernelsIn(source.replace(COMMENTS_AND_STRINGS, ' '));
  if (names.length === 1) return names[0];
  const found = names.length > 0 ? `the kernels ${names.join(', ')}` : 'no __global__ function';
  throw new GpuError('INVALID_ARGUMENT', `found ${found} in the source; say which with { name }`);
}

function kernelsIn(code: string): string[] {
  const names = code
    .split(/\b__global__\b/)
    .slice(1)
    .map(declaredName);
  return [...new Set(names.filter((name) => name !== undefined))];
}

/** The name before the first parenthesis that is not an attribute's, such as `__launch_bounds__`. */
function declaredName(declaration: string): string | undefined {
  let depth = 0;
  for (const [token, name] of declaration.matchAll(/\b(\w+)\s*\(|[()]/g)) {
    if (depth === 0 && name && !name.startsWith('__')) return name;
    depth += token === ')' ? -1 : 1;
  }
  return undefined;
}

/** It errs towards yes. A comment may split a directive, and a backslash any word. */
export const readsFiles = ({ source, options }: KernelRequest): boolean =>
  /(?:#|%:|\*\/)\s*(?:include|import|embed)|__has_include/.test(source.replace(/\\\s*\n/g, '')) ||
  options.some((option) => /^@|^-.*(?:include|imacros)/.test(option));
