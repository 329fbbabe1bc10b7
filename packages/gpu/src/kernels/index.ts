export { fill } from './fill.js';
export { type Kernel, type Launcher, parameters, type StridedLaunch } from './launcher.js';
export { copyMany, copyOne } from './many.js';
export { planScaled, planStrided } from './strided.js';
