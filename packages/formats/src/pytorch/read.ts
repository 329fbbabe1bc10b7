import type { Contents } from '../format.js';
import type { Source } from '../source.js';
import { readLegacy } from './read-legacy.js';
import { readArchive } from './read-zip.js';

export async function readPyTorch(source: Source): Promise<Contents> {
  const start = String.fromCharCode(...(await source.read(0, Math.min(2, source.size))));
  return start === 'PK' ? readArchive(source) : readLegacy(source);
}
