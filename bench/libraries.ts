/** The contenders that are written in JavaScript. */
import { openOurs } from './ours/library.js';
import { openDd } from './peers/dd.js';
import type { Library } from './serve.js';

export const LIBRARIES: Record<string, (device: string) => Promise<Library>> = {
  tensorferry: openOurs,
  dd: openDd,
};
