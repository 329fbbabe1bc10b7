export { type CompileOptions, compileKernel, compileKernelAsync } from './compile.js';
export { Kernel, type KernelArgument } from './kernel.js';
export type { Extent, LaunchOptions } from './sizes.js';
