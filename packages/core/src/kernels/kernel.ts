import { inspect } from 'node:util';
import { checkOptions } from '../checks.js';
import type { CompiledKernel, KernelParameter } from '../contract/kernels.js';
import type { Region } from '../copy/region.js';
import { type FerryError, invalid, show } from '../errors.js';
import { asyncCall, blockingCall } from '../order/call.js';
import type { Device } from '../runtime/device.js';
import type { AsyncOptions } from '../tensor/convert.js';
import { Tensor } from '../tensor/tensor.js';
import { Launch } from './launch.js';
import { Program, signatureOf, typeOf } from './program.js';
import type { LaunchOptions } from './sizes.js';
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
  /** Blocking launches never overlap, so they share one. */
  readonly #blocking: Launch;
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
    this.#blocking = new Launch(program, device, this.parameters);
    this.#slots = this.parameters.map((parameter) => ({
      ...parameter,
      rule: parameter.kind === 'value' ? ruleFor(parameter.dtype) : undefined,
    }));
  }

  /** Queues the kernel on the current stream of its tensors' device. */
  launch(options: LaunchOptions, ...args: KernelArgument[]): void {
    checkOptions('launch', options, OPTIONS);
    this.#fill('launch', this.#blocking, options, args);
    this.#blocking.run(blockingCall('launch'));
  }

  /** Resolves once the kernel has run. */
  async launchAsync(
    options: LaunchOptions & AsyncOptions,
    ...args: KernelArgument[]
  ): Promise<void> {
    checkOptions('launchAsync', options, ASYNC_OPTIONS);
    const call = asyncCall('launchAsync', options.signal);
    const launch = new Launch(this.#program, this.device, this.#slots);
    this.#fill(call.operation, launch, options, args);
    await launch.runAsync(call);
  }

  toString(): string {
    return signatureOf(this);
  }

  /** @internal */
  [inspect.custom](): string {
    return `Kernel(${this}, ${this.device})`;
  }

  #fill(operation: string, launch: Launch, options: LaunchOptions, args: readonly unknown[]): void {
    launch.sizes.set(operation, options);
    if (args.length !== this.#slots.length) {
      throw invalid(operation, `${this} takes ${this.#slots.length} arguments, not ${args.length}`);
    }
    let device: Device | undefined;
    for (let index = 0; index < args.length; index++) {
      const { rule } = this.#slots[index];
      const argument = args[index];
      if (rule) launch.args[index] = this.#checkValue(operation, index, argument, rule);
      else if (argument === null) launch.regions[index] = undefined;
      else {
        const region = this.#checkTensor(operation, index, argument, device);
        device = region.memory.device;
        launch.regions[index] = region.layout.numel > 0 ? region : undefined;
      }
    }
    launch.device = device ?? this.device;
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
    if (this.#slots[index].kind === 'write') region.memory.checkWritable(operation);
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
