// Users' kernels: from C++ in a string to code that is loaded on a device.
import type { CompiledKernel, KernelRequest, Kernels } from '@tensorferry/core';
import type { ContextHandle, ModuleHandle, StreamId } from '../addon.js';
import { type Compiled, Compiler } from '../compiler.js';
import type { Driver } from '../driver.js';
import { GpuError, messageOf } from '../errors.js';
import { type Steps, slow } from '../session.js';
import type { Target } from '../vendor.js';
import { UserKernel } from './launch.js';
import { programOf } from './program.js';
import { parametersIn } from './signature.js';
import { onlyKernelIn, readsFiles } from './source.js';

export function createKernels(driver: () => Driver): Kernels<number, StreamId> {
  return {
    compile: (device, request) => driver().session.runNow(build(driver(), device, request)),
    compileAsync: async (device, request) =>
      driver().session.runLater(build(driver(), device, request)),
  };
}

function* build(
  driver: Driver,
  index: number,
  request: KernelRequest,
): Steps<CompiledKernel<number, StreamId>> {
  const name = request.name ?? onlyKernelIn(request.source);
  yield* driver.start();
  const device = driver.device(index);
  const compiler = yield* openCompiler(driver, device.target());
  const { image, symbols } = yield* compile(compiler, name, request);
  const parameters = parametersIn(symbols[1], name);
  const context = yield* device.open();
  const module = yield* load(context, image);
  yield* slow('preloadKernels', context, module);
  const id = driver.session.now.findKernel(context, module, symbols[0]);
  return new UserKernel(driver, device, { id, name, parameters });
}

function* openCompiler(driver: Driver, target: Target): Steps<Compiler> {
  try {
    return yield* Compiler.open(driver, target);
  } catch (error) {
    // The device itself is available, and still copies.
    throw new GpuError('UNSUPPORTED', messageOf(error), { cure: driver.vendor.compiler.cure });
  }
}

function* compile(compiler: Compiler, name: string, request: KernelRequest): Steps<Compiled> {
  const program = programOf(request, name, compiler.library);
  try {
    // The cache would not notice a change in a file.
    return yield* readsFiles(request) ? compiler.compile(program) : compiler.compileCached(program);
  } catch (error) {
    // The log quotes the source, and must stay text on a terminal.
    const log = messageOf(error).replace(/[^\P{Cc}\n\t]/gu, '?');
    throw new GpuError('INVALID_ARGUMENT', log + adviceOn(log, name, request));
  }
}

/** The log of a name that was guessed wrongly is all about lines that the user never wrote. */
function adviceOn(log: string, name: string, request: KernelRequest): string {
  const mayBePartial = !request.name && /\b(?:template|namespace)\b/.test(request.source);
  if (!mayBePartial || !log.includes('tensorferry::describe')) return '';
  return `\nIf ${name} is a template or in a namespace, give its full name in { name }.`;
}

function* load(context: ContextHandle, image: Uint8Array): Steps<ModuleHandle> {
  try {
    return yield* slow('loadModule', context, image);
  } catch (error) {
    if (!(error instanceof GpuError) || error.fatal || error.code === 'OUT_OF_MEMORY') throw error;
    throw new GpuError('INVALID_ARGUMENT', error.message, {
      cure: 'leave out any option that asks for another architecture, or for code that must be linked',
    });
  }
}
