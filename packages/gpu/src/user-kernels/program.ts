// A user's source with our prelude before it, in such a way that neither disturbs the other.
import type { KernelRequest } from '@tensorferry/core';
import type { Program } from '../compiler.js';
import type { KernelSource } from '../vendor.js';
import { signatureOf } from './signature.js';

const FILE = 'kernel.cu';

/** A compiler prefers our headers to files, so a plain name would hide the user's own. */
const PREFIX = 'tensorferry-';

/** `name` is the kernel's. The symbols that come back are its own, then its signature's. */
export function programOf(request: KernelRequest, name: string, library: KernelSource): Program {
  const { source, options } = request;
  const prelude = withoutMacros(options, `#include "${PREFIX}signature.cuh"`);
  const headers = Object.entries({ ...library.headers, ...library.prelude }).map(([file, text]) => [
    PREFIX + file,
    text.replaceAll('#include "', `#include "${PREFIX}`),
  ]);
  return {
    file: FILE,
    source: [...prelude, `#line 1 "${FILE}"`, source, ''].join('\n'),
    headers: Object.fromEntries(headers),
    options,
    expressions: [name, signatureOf(name)],
  };
}

/**
 * An option such as `-DType=float` would otherwise rewrite the prelude's own names. Those that start
 * with an underscore are the compiler's, and are meant to steer it.
 */
function withoutMacros(options: readonly string[], line: string): string[] {
  const macros = new Map<string, string>();
  for (const option of options) {
    const [, flag, name, value = '1'] = option.match(/^-([DU])\s*([A-Za-z]\w*)(?:=(.*))?$/) ?? [];
    if (flag === 'D') macros.set(name, value);
    else macros.delete(name);
  }
  return [
    ...Array.from(macros.keys(), (name) => `#undef ${name}`),
    line,
    ...Array.from(macros, ([name, value]) => `#define ${name} ${value}\n`),
  ];
}
