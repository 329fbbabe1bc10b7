/** What our tasks share: the places of a workload, and the tensors that it has made. */
import { readFileSync } from 'node:fs';
import {
  type Device,
  devices,
  empty,
  fromBuffer,
  registerBackend,
  registeredBackend,
  type Tensor,
  zeros,
} from 'tensorferry';
import { simBackend } from 'tensorferry/sim';
import { type Assignment, Unsupported } from '../protocol.js';
import type { Task } from '../serve.js';
import { numel, type Operand, type Place, type ViewStep } from '../workload.js';

export type Named = Iterable<readonly [string, Tensor]>;

export interface OurTask extends Omit<Task, 'outputs'> {
  /** What the last call made. */
  outputs?(): Named | Promise<Named>;
}

export const named = (result: Tensor): Named => [['result', result]];

export function viewed(tensor: Tensor, steps: ViewStep[]): Tensor {
  return steps.reduce((view, step) => {
    if (step.op === 'slice') return view.slice(step.dim, step.start, step.end, step.step);
    return view[step.op](...step.dims);
  }, tensor);
}

export class Context {
  readonly #owners: Disposable[] = [];

  constructor(
    readonly device: Device,
    readonly assignment: Assignment,
  ) {}

  /** Keeps something until the workload ends. */
  own<Owner extends Disposable>(owner: Owner): Owner {
    this.#owners.push(owner);
    return owner;
  }

  release(): void {
    for (const owner of this.#owners.splice(0)) owner[Symbol.dispose]();
  }

  options({ place, dtype }: Operand) {
    return { dtype, device: this.#deviceAt(place), pinned: place === 'pinned' };
  }

  /** Zeroed, so that a copy that does nothing cannot pass on what an earlier one left. */
  destination(operand: Operand): Tensor {
    const { shape, offset, view } = operand;
    const whole = this.own(zeros([offset + numel(shape)], this.options(operand)));
    return viewed(whole.slice(0, offset).view(shape), view);
  }

  source(operand: Operand): Tensor {
    const { shape, offset, view, dtype } = operand;
    const flat = this.own(empty([offset + numel(shape)], this.options(operand))).slice(0, offset);
    using period = fromBuffer(readFileSync(this.assignment.input), { dtype });
    flat.slice(0, 0, period.numel).copyFrom(period.slice(0, 0, flat.numel));
    for (let filled = period.numel; filled < flat.numel; filled *= 2) {
      const next = flat.slice(0, filled, 2 * filled);
      next.copyFrom(flat.slice(0, 0, next.numel));
    }
    return viewed(flat.view(shape), view);
  }

  /** A task whose call changes `destination`. */
  writing(destination: Tensor, blocking: () => unknown, twin: () => Promise<unknown>): OurTask {
    return { call: this.assignment.async ? twin : blocking, outputs: () => named(destination) };
  }

  /** A task whose call makes a tensor. It first frees the one before, as a loop would. */
  making(blocking: () => Tensor, twin?: () => Promise<Tensor>): OurTask {
    if (twin && this.assignment.async) return this.makingAsync(twin, named);
    let last: Tensor | undefined;
    this.own({ [Symbol.dispose]: () => last?.dispose() });
    return {
      call() {
        last?.dispose();
        last = blocking();
      },
      outputs: () => (last ? named(last) : []),
    };
  }

  makingAsync<Result extends Disposable>(
    make: () => Promise<Result>,
    tensorsOf: (result: Result) => Named,
  ): OurTask {
    let last: Result | undefined;
    this.own({ [Symbol.dispose]: () => last?.[Symbol.dispose]() });
    return {
      async call() {
        last?.[Symbol.dispose]();
        last = await make();
      },
      outputs: () => (last ? tensorsOf(last) : []),
    };
  }

  #deviceAt(place: Place): Device | string {
    if (place === 'device') return this.device;
    if (place === 'host' || place === 'pinned') return 'cpu';
    if (place === 'foreign') {
      if (!registeredBackend('foreign')) registerBackend(simBackend({ type: 'foreign' }));
      return 'foreign';
    }
    const neighbour = devices().find((one) => one.type === this.device.type && one !== this.device);
    if (!neighbour) throw new Unsupported(`there is no second ${this.device.type} device`);
    return neighbour;
  }
}
