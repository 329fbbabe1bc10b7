/** Our loads and saves. */
import { open as openFile } from 'node:fs/promises';
import { type Device, load, open, readStorage, save, type Tensor, writeStorage } from 'tensorferry';
import type { FileJob, Format } from '../workload.js';
import type { Context, OurTask } from './context.js';

type Tensors = ReadonlyMap<string, Tensor>;
type Model = Disposable & { tensors: Tensors };

/** About this many, since no tensor is split. */
const SHARDS = 4;
const RAW = { elementSize: 1 };

export async function read(path: string, format: Format, device?: Device): Promise<Model> {
  if (format !== 'raw') return load(path, { device });
  const file = await openFile(path);
  const bytes = await readStorage(file.fd, { ...RAW, device }).finally(() => file.close());
  return modelOf(new Map([['tensor', bytes]]));
}

export async function write(path: string, format: Format, tensors: Tensors): Promise<void> {
  const all = [...tensors.values()];
  if (format === 'raw') {
    const file = await openFile(path, 'w');
    const written = writeStorage(file.fd, all[0].storage, RAW).then(() => file.sync());
    return written.finally(() => file.close());
  }
  const nbytes = all.reduce((sum, tensor) => sum + tensor.nbytes, 0);
  await save(
    path,
    tensors,
    format === 'shards' ? { maxShardBytes: Math.ceil(nbytes / SHARDS) } : {},
  );
}

export async function fileTask({ kind, checkpoint }: FileJob, context: Context): Promise<OurTask> {
  const { device, assignment } = context;
  const { input, output } = assignment;
  const { format } = checkpoint;
  const tensorsOf = (model: Model) => model.tensors;
  const outputs = async () => context.own(await read(output, format)).tensors;
  switch (kind) {
    case 'load':
      return context.makingAsync(() => read(input, format, device), tensorsOf);
    case 'slices':
      return context.makingAsync(() => readFirstHalves(input, device), tensorsOf);
    case 'save': {
      const { tensors } = context.own(await read(input, format, device));
      return { call: () => write(output, format, tensors), outputs };
    }
    case 'convert':
      return { call: () => convert(input, output, device), outputs };
  }
}

async function readFirstHalves(path: string, device: Device): Promise<Model> {
  const file = await open(path, { device });
  const reads = Array.from(file.entries, async ([name, { shape }]) => {
    const slice = { dim: 0, end: Math.floor(shape[0] / 2) };
    return [name, await file.read(name, { slice })] as const;
  });
  return { tensors: new Map(await Promise.all(reads)), [Symbol.dispose]: () => file.dispose() };
}

async function convert(input: string, output: string, device: Device): Promise<void> {
  using model = await load(input, { device });
  const tensors = new Map<string, Tensor>();
  using converted = modelOf(tensors);
  for (const [name, tensor] of model.tensors) {
    const view = tensor.shape.length === 2 ? tensor.transpose(0, 1) : tensor;
    tensors.set(name, view.to({ dtype: 'bfloat16', memoryFormat: 'contiguous' }));
  }
  await save(output, converted.tensors);
}

function modelOf(tensors: Tensors): Model {
  return {
    tensors,
    [Symbol.dispose]() {
      for (const tensor of tensors.values()) tensor.dispose();
    },
  };
}
