import { messageOf, unavailable } from './errors.js';
import { type Steps, slow } from './session.js';

interface Search {
  readonly name: string;
  readonly paths: readonly string[];
  readonly symbols: Readonly<Record<string, string>>;
  readonly cure: string;
}

/** Opens the first library that loads and has every function, or says why each did not. */
export function* openFirst(
  open: 'openDriver' | 'openCompiler' | 'openCodeGenerator',
  { name, paths, symbols, cure }: Search,
): Steps<{ handle: number; path: string }> {
  const attempts: string[] = [];
  for (const path of paths) {
    try {
      return { handle: yield* slow(open, path, symbols), path };
    } catch (error) {
      attempts.push(`${path} (${messageOf(error).replace(`${path}: `, '')})`);
    }
  }
  throw unavailable(`cannot load ${name}; tried ${attempts.join(', ')}`, cure);
}
