import { inspect } from 'node:util';
import { checkOptions } from '../checks.js';
import type { CompiledKernel, KernelParameter } from '../contract/kernels.js';
import type { DType } from '../dtype.js';
import { type FerryError, invalid, show } from '../errors.js';
import type { Layout } from '../layout/layout.js';
import { asyncCall } from '../order/call.js';
import type { Device } from '../runtime/device.js';
import type { AsyncOptions } from '../tensor/convert.js';
import { Tensor } from '../tensor/tensor.js';
import { Launch } from './launch.js';
import type { Pointer } from './pointer.js';
import { Program, signatureOf, typeOf } from './program.js';
import { hasOnlySizes, type LaunchOptions } from './sizes.js';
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
    if (!hasOnlySizes(options)) checkOptions('launch', options, OPTIONS);
    this.#fill('launch', this.#blocking, options, args);
    this.#blocking.run('launch');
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
      const argument = args[index];
      const pointer = launch.pointerAt[index];
      if (!pointer) launch.args[index] = this.#checkValue(operation, index, argument);
      else if (argument === null) pointer.region = undefined;
      else device = this.#point(operation, pointer, argument, device);
    }
    launch.device = device ?? this.device;
  }

  #checkValue(operation: string, index: number, value: unknown): number | bigint {
    const { rule } = this.#slots[index];
    const converted = rule?.convert(value);
    if (converted !== undefined) return converted;
    const found = value instanceof Tensor ? 'a Tensor' : show(value);
    throw this.#refusal(operation, index, `must be ${rule?.wanted}, not ${found}`);
  }

  /** `device` is that of the tensors before this one. Returns this one's. */
  #point(operation: string, pointer: Pointer, value: unknown, device?: Device): Device {
    const { index } = pointer;
    if (!(value instanceof Tensor)) {
      throw this.#refusal(operation, index, `must be a Tensor or null, not ${show(value)}`);
    }
    const { memory, layout, dtype } = value.region(operation);
    const wanted = this.#slots[index].dtype;
    if (device ? memory.device !== device : memory.device.type !== this.device.type) {
      throw this.#refusal(operation, index, isElsewhere(memory.device, device ?? this.device));
    }
    if (wanted && dtype !== wanted) throw this.#refusal(operation, index, isNot(wanted, dtype));
    if (pointer.writes && memory.readOnly) throw this.#refusal(operation, index, IS_READ_ONLY);
    if (!layout.rowMajor) throw this.#refusal(operation, index, isStrided(layout, pointer));
    pointer.set(memory, layout, dtype);
    return memory.device;
  }

  #refusal(operation: string, index: number, problem: string): FerryError {
    const type = typeOf(this.#slots[index]);
    return invalid(operation, `argument ${index + 1} of ${this.name} (${type}) ${problem}`);
  }
}

const IS_READ_ONLY = 'was imported as read-only; make the pointer const, or pass a clone()';

const isElsewhere = (device: Device, home: Device) =>
  `is on ${device}, and the kernel runs on ${home}; move it with to('${home}')`;

const isNot = (wanted: DType, dtype: DType) =>
  `is a tensor of ${dtype}; convert it with to('${wanted}')`;

function isStrided(layout: Layout, { writes }: Pointer): string {
  const way = writes ? 'write to a contiguous tensor, and copyFrom that' : 'pass its contiguous()';
  return `is not contiguous (${layout}); ${way}`;
}
