/** Turns an operation into calls of tensorferry's public API. */
import { readFileSync } from 'node:fs';
import { type Device, empty, fromBuffer, load, save, type Tensor, zeros } from 'tensorferry';
import type { Assignment } from '../protocol.js';
import { numel, type Operand, type Operation, type Source } from '../workload.js';

type Named = Iterable<readonly [string, Tensor]>;

export interface Task {
  /** Returns a promise if the assignment is async. */
  call(): unknown;
  /** What the last call made. */
  outputs(): Named | Promise<Named>;
}

/** Whatever a task allocates goes to `own`, which frees it when the workload ends. */
export interface Context {
  device: Device;
  own<Owner extends Disposable>(owner: Owner): Owner;
}

export async function prepareTask(assignment: Assignment, context: Context): Promise<Task> {
  const { operation, input = '', output } = assignment;
  const { device, own } = context;
  switch (operation.kind) {
    case 'copy':
      return copyTask(operation, makeSource(operation.from, input, context), assignment, context);
    case 'allocate': {
      const { shape, dtype } = operation;
      const options = { dtype, device };
      return making(() => empty(shape, options), own);
    }
    case 'transpose': {
      const source = makeSource(operation.from, input, context);
      let view = source;
      return {
        call() {
          view = source.transpose(0, 1);
        },
        outputs: () => [['result', view]],
      };
    }
    case 'load':
      return makingAsync(
        () => load(input, { device }),
        (model) => model.tensors,
        own,
      );
    case 'save': {
      const model = own(await load(input, { device }));
      return saving(() => save(output, model.tensors), output, own);
    }
    case 'convert':
      return saving(() => convert(input, output, operation.dtype, device), output, own);
  }
}

function copyTask(
  { from, to, into }: Extract<Operation, { kind: 'copy' }>,
  source: Tensor,
  { async }: Assignment,
  { device, own }: Context,
): Task {
  if (into === 'existing') {
    // Zeroed, so that a copy that does nothing cannot pass on what an earlier one left.
    const destination = own(zeros(source.shape, optionsFor(to, device)));
    return {
      call: async ? () => destination.copyFromAsync(source) : () => destination.copyFrom(source),
      outputs: () => [['result', destination]],
    };
  }
  const target = { ...optionsFor(to, device), memoryFormat: 'contiguous', copy: true } as const;
  if (async) return makingAsync(() => source.toAsync(target), named, own);
  const onlyCasts = from.place === to.place && from.dtype !== to.dtype && source.isContiguous();
  return making(onlyCasts ? () => source.to(to.dtype) : () => source.to(target), own);
}

async function convert(input: string, output: string, dtype: Operand['dtype'], device: Device) {
  using model = await load(input, { device });
  const converted = new Map<string, Tensor>();
  try {
    for (const [name, tensor] of model.tensors) {
      const view = tensor.shape.length === 2 ? tensor.transpose(0, 1) : tensor;
      converted.set(name, view.to({ dtype, memoryFormat: 'contiguous' }));
    }
    await save(output, converted);
  } finally {
    for (const tensor of converted.values()) tensor.dispose();
  }
}

/** Each call frees the result of the one before, as a loop in a program would. */
function making(make: () => Tensor, own: Context['own']): Task {
  let last: Tensor | undefined;
  return {
    call() {
      last?.dispose();
      last = make();
    },
    outputs: () => (last ? named(own(last)) : []),
  };
}

function makingAsync<Result extends Disposable>(
  make: () => Promise<Result>,
  tensorsOf: (result: Result) => Named,
  own: Context['own'],
): Task {
  let last: Result | undefined;
  return {
    async call() {
      last?.[Symbol.dispose]();
      last = await make();
    },
    outputs: () => (last ? tensorsOf(own(last)) : []),
  };
}

function saving(call: () => Promise<unknown>, path: string, own: Context['own']): Task {
  return { call, outputs: async () => own(await load(path)).tensors };
}

function named(result: Tensor): Named {
  return [['result', result]];
}

function optionsFor({ place, dtype }: Operand, device: Device) {
  return { dtype, device: place === 'device' ? device : 'cpu', pinned: place === 'pinned' };
}

function makeSource(source: Source, periodFile: string, { device, own }: Context): Tensor {
  const options = optionsFor(source, device);
  using bytes = fromBuffer(readFileSync(periodFile), { dtype: source.dtype });
  using period = bytes.to(options.device);
  const whole = own(empty([numel(source.shape)], options));
  for (let start = 0; start < whole.numel; start += period.numel) {
    const length = Math.min(period.numel, whole.numel - start);
    whole.narrow(0, start, length).copyFrom(period.narrow(0, 0, length));
  }
  return source.view.reduce<Tensor>(
    (tensor, step) =>
      step.op === 'permute'
        ? tensor.permute(...step.dims)
        : tensor.slice(step.dim, step.start, step.end, step.step),
    whole.view(source.shape),
  );
}
