/** The contenders that are written in JavaScript. */
import { openOurs } from './ours/library.js';
import { openDd } from './peers/dd.js';
import { openJaxJs } from './peers/jaxjs.js';
import { openLoop } from './peers/loop.js';
import { openTfjs } from './peers/tfjs.js';
import type { Library } from './serve.js';

export const LIBRARIES: Record<string, (device: string) => Promise<Library>> = {
  tensorferry: openOurs,
  loop: openLoop,
  tfjs: openTfjs,
  jaxjs: openJaxJs,
  dd: openDd,
};
