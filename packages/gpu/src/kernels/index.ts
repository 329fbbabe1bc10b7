export { fill } from './fill.js';
export { type Kernel, type Launcher, parameters, type StridedLaunch } from './launcher.js';
export { copyMany } from './many.js';
export { planStrided } from './strided.js';
