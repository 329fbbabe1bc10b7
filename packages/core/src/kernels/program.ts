import type { CompiledKernel, KernelParameter, KernelRequest } from '../contract/kernels.js';
import { isComplex, isDType, isOpaque } from '../dtype.js';
import { FerryError, invalid, show } from '../errors.js';
import type { Steps } from '../order/task.js';
import type { Device } from '../runtime/device.js';
import { badPlugin } from '../runtime/plugin-schema.js';

/** A user's source, compiled for each device when it is first needed there. */
export class Program {
  readonly #request: KernelRequest;
  readonly #compiled = new Map<Device, CompiledKernel>();
  readonly #compiling = new Map<Device, Promise<void>>();

  constructor(request: KernelRequest) {
    this.#request = request;
  }

  on(operation: string, device: Device): CompiledKernel {
    const known = this.#compiled.get(device);
    if (known) return known;
    const { driver, kernels } = compilerOf(operation, device);
    const compiled = driver.call(operation, () => kernels.compile(driver.index, this.#request));
    return this.#keep(operation, device, compiled);
  }

  /** `on`, off the event loop unless a blocking call is waiting. */
  *obtain(operation: string, device: Device): Steps<CompiledKernel> {
    if (!this.#compiled.has(device)) {
      yield { wait() {}, promise: () => this.#compileAsync(operation, device) };
    }
    return this.on(operation, device);
  }

  async #compileAsync(operation: string, device: Device): Promise<void> {
    const { driver, kernels } = compilerOf(operation, device);
    const compile = kernels.compileAsync?.bind(kernels, driver.index, this.#request);
    if (!compile) return;
    const compiling =
      this.#compiling.get(device) ??
      driver
        .callAsync(operation, compile)
        .then((compiled) => void this.#keep(operation, device, compiled))
        .finally(() => this.#compiling.delete(device));
    this.#compiling.set(device, compiling);
    await compiling;
  }

  /** Arguments are checked against the first device's parameters, so the others' must be the same. */
  #keep(operation: string, device: Device, compiled: CompiledKernel): CompiledKernel {
    checkParameters(operation, device, compiled.parameters);
    const [first = compiled] = this.#compiled.values();
    const [expected, found] = [signatureOf(first), signatureOf(compiled)];
    if (found !== expected) {
      const way = 'compile it for that device';
      throw invalid(operation, `the kernel is ${found} on ${device}, not ${expected}; ${way}`);
    }
    this.#compiled.set(device, compiled);
    return compiled;
  }
}

function compilerOf(operation: string, device: Device) {
  const { driver } = device;
  const kernels = driver?.backend.kernels;
  if (driver && kernels) return { driver, kernels };
  const way =
    'name a GPU in { device }; `tensorferry doctor` lists them, or says why there are none';
  throw new FerryError('UNSUPPORTED', `${operation}: ${device} does not compile kernels; ${way}`);
}

/** A parameter of no known kind would be neither checked nor ordered. */
function checkParameters(operation: string, device: Device, parameters: unknown): void {
  if (Array.isArray(parameters) && parameters.every(isParameter)) return;
  const problem = `${device} gave the parameters ${show(parameters)}; see docs/backends.md`;
  throw badPlugin(problem, operation);
}

function isParameter(parameter: Partial<KernelParameter> | undefined): boolean {
  const { kind, dtype } = parameter ?? {};
  if (kind === 'value') return isDType(dtype) && !isComplex(dtype) && !isOpaque(dtype);
  return (kind === 'read' || kind === 'write') && (dtype === undefined || isDType(dtype));
}

export const typeOf = ({ kind, dtype }: KernelParameter): string =>
  kind === 'value' ? dtype : `${kind === 'read' ? 'const ' : ''}${dtype ?? 'void'}*`;

export const signatureOf = ({ name, parameters }: Pick<CompiledKernel, 'name' | 'parameters'>) =>
  `${name}(${parameters.map(typeOf).join(', ')})`;
