import { inspect } from 'node:util';
import { checkOptions } from '../checks.js';
import type { CompiledKernel, KernelParameter } from '../contract/kernels.js';
import type { Region } from '../copy/region.js';
import { type FerryError, invalid, show } from '../errors.js';
import { asyncCall, blockingCall } from '../order/call.js';
import type { Device } from '../runtime/device.js';
import type { AsyncOptions } from '../tensor/convert.js';
import { Tensor } from '../tensor/tensor.js';
import { type Launch, launch, launchAsync, type Operand } from './launch.js';
import { Program, signatureOf, typeOf } from './program.js';
import { type LaunchOptions, sizesOf } from './sizes.js';
import { ruleFor, type ValueRule } from './values.js';

/** A pointer takes a contiguous tensor, or null. */
export type KernelArgument = Tensor | null | number | bigint | boolean;

const OPTIONS = ['grid', 'block', 'sharedBytes'];
const ASYNC_OPTIONS = [...OPTIONS, 'signal'];

/** A user's function that runs on a device. It is ordered against other work as a copy is. */
export class Kernel {
  readonly name: string;
  /** Where it was compiled, and where it runs if it is given no tensor. */
  readonly device: Device;
  readonly parameters: readonly KernelParameter[];
  readonly #program: Program;
  /** The same, not frozen, since frozen arrays are slow. A pointer has no rule. */
  readonly #slots: readonly (KernelParameter & { readonly rule: ValueRule | undefined })[];

  /** @internal */
  constructor(program: Program, device: Device, compiled: CompiledKernel) {
    if (!(program instanceof Program)) throw invalid('Kernel', 'use compileKernel(source)');
    this.name = compiled.name;
    this.device = device;
    this.parameters = Object.freeze(
      compiled.parameters.map(
        ({ kind, dtype }) => Object.freeze({ kind, dtype }) as KernelParameter,
      ),
    );
    this.#program = program;
    this.#slots = this.parameters.map((parameter) => ({
      ...parameter,
      rule: parameter.kind === 'value' ? ruleFor(parameter.dtype) : undefined,
    }));
  }

  /** Queues the kernel on the current stream of its tensors' device. */
  launch(options: LaunchOptions, ...args: KernelArgument[]): void {
    checkOptions('launch', options, OPTIONS);
    const request = this.#check('launch', options, args);
    if (request) launch(blockingCall('launch'), request);
  }

  /** Resolves once the kernel has run. */
  async launchAsync(
    options: LaunchOptions & AsyncOptions,
    ...args: KernelArgument[]
  ): Promise<void> {
    checkOptions('launchAsync', options, ASYNC_OPTIONS);
    const call = asyncCall('launchAsync', options.signal);
    const request = this.#check(call.operation, options, args);
    if (request) await launchAsync(call, request);
  }

  toString(): string {
    return signatureOf(this);
  }

  /** @internal */
  [inspect.custom](): string {
    return `Kernel(${this}, ${this.device})`;
  }

  /** Undefined means that there is nothing to run. */
  #check(operation: string, options: LaunchOptions, args: readonly unknown[]): Launch | undefined {
    const sizes = sizesOf(operation, options);
    if (args.length !== this.#slots.length) {
      throw invalid(operation, `${this} takes ${this.#slots.length} arguments, not ${args.length}`);
    }
    const writes: Region[] = [];
    const reads: Region[] = [];
    let device: Device | undefined;
    const operands = args.map((argument, index): Operand => {
      const { kind, rule } = this.#slots[index];
      if (rule) return this.#checkValue(operation, index, argument, rule);
      if (argument === null) return null;
      const region = this.#checkTensor(operation, index, argument, device);
      device = region.memory.device;
      if (region.layout.numel === 0) return null;
      (kind === 'write' ? writes : reads).push(region);
      return region;
    });
    device ??= this.device;
    return sizes && { program: this.#program, device, sizes, operands, writes, reads };
  }

  #checkValue(operation: string, index: number, value: unknown, rule: ValueRule): number | bigint {
    const converted = rule.convert(value);
    if (converted !== undefined) return converted;
    const found = value instanceof Tensor ? 'a Tensor' : show(value);
    throw this.#refusal(operation, index, `must be ${rule.wanted}, not ${found}`);
  }

  /** `device` is that of the tensors before it. */
  #checkTensor(operation: string, index: number, value: unknown, device?: Device): Region {
    if (!(value instanceof Tensor)) {
      throw this.#refusal(operation, index, `must be a Tensor or null, not ${show(value)}`);
    }
    const region = value.region(operation);
    const problem = this.#objectTo(region, this.#slots[index], device);
    if (problem) throw this.#refusal(operation, index, problem);
    return region;
  }

  #objectTo(region: Region, parameter: KernelParameter, device?: Device): string | undefined {
    const { memory, layout, dtype } = region;
    if (device ? memory.device !== device : memory.device.type !== this.device.type) {
      const home = device ?? this.device;
      return `is on ${memory.device}, and the kernel runs on ${home}; move it with to('${home}')`;
    }
    if (parameter.dtype && dtype !== parameter.dtype) {
      return `is a tensor of ${dtype}; convert it with to('${parameter.dtype}')`;
    }
    if (layout.rowMajor) return undefined;
    const way =
      parameter.kind === 'read'
        ? 'pass its contiguous()'
        : 'write to a contiguous tensor, and copyFrom that';
    return `is not contiguous (${layout}); ${way}`;
  }

  #refusal(operation: string, index: number, problem: string): FerryError {
    const type = typeOf(this.#slots[index]);
    return invalid(operation, `argument ${index + 1} of ${this.name} (${type}) ${problem}`);
  }
}
