import '../packages/cli/src/built-in.js';
import { registerFromEnvironment } from '../packages/cli/src/plugins.js';

registerFromEnvironment();

export * from '@tensorferry/core';
export * from '@tensorferry/formats';
