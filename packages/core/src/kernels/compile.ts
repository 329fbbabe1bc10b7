import { checkOptions } from '../checks.js';
import type { KernelRequest } from '../contract/kernels.js';
import { invalid, show } from '../errors.js';
import { type Steps, Task } from '../order/task.js';
import { currentContext } from '../runtime/context.js';
import type { DeviceLike } from '../runtime/device.js';
import { startDevice } from '../runtime/devices.js';
import { Kernel } from './kernel.js';
import { Program } from './program.js';

export interface CompileOptions {
  /** Which kernel of the source, such as `scale<float>`. It can be left out if there is only one. */
  name?: string | undefined;
  /** `'auto'` by default. The kernel also runs on the other devices of this type. */
  device?: DeviceLike | undefined;
  /** For the compiler, such as `-DWIDTH=768`. */
  options?: readonly string[] | undefined;
}

/** Compiles source in the language of the device's backend. */
export function compileKernel(source: string, options: CompileOptions = {}): Kernel {
  return new Task(compile('compileKernel', source, options)).wait();
}

export async function compileKernelAsync(
  source: string,
  options: CompileOptions = {},
): Promise<Kernel> {
  return new Task(compile('compileKernelAsync', source, options)).value();
}

function* compile(operation: string, source: string, options: CompileOptions): Steps<Kernel> {
  const program = new Program(requestOf(operation, source, options));
  const device = yield* startDevice(operation, options.device ?? 'auto', currentContext());
  return new Kernel(program, device, yield* program.obtain(operation, device));
}

function requestOf(operation: string, source: string, given: CompileOptions): KernelRequest {
  checkOptions(operation, given, ['name', 'device', 'options']);
  const { name, options = [] } = given;
  if (!Array.isArray(options)) {
    throw invalid(operation, `options must be an array of strings, not ${show(options)}`);
  }
  return {
    source: checkText(operation, 'the source', source),
    name: name === undefined ? name : checkName(operation, name),
    options: Array.from(options, (option) => checkText(operation, 'each of options', option)),
  };
}

/** A compiler would stop reading at a NUL. */
function checkText(operation: string, what: string, value: unknown): string {
  if (typeof value === 'string' && value !== '' && !value.includes('\0')) return value;
  throw invalid(
    operation,
    `${what} must be text that is not empty and has no NUL, not ${show(value)}`,
  );
}

/** Errors and `String(kernel)` quote it, so it must stay text on a terminal. */
function checkName(operation: string, value: unknown): string {
  const name = checkText(operation, 'name', value).replace(/\s+/g, ' ');
  if (!/\p{Cc}/u.test(name)) return name;
  throw invalid(operation, `name must have no control character, not ${show(value)}`);
}
