/** tensorferry as a contender, through its public API alone. */
import {
  backendReports,
  deviceAsync,
  empty,
  emptyCache,
  registerBackend,
  synchronize,
  synchronizeAsync,
  type Tensor,
} from 'tensorferry';
import { simBackend } from 'tensorferry/sim';
import { describe, type Library } from '../serve.js';
import { CALLS } from './calls.js';
import { Context, type OurTask } from './context.js';
import { batchTask, besideTask, copyTask, duplexTask } from './copies.js';
import { fileTask } from './files.js';
import { commandTask, importTask } from './processes.js';

const WINDOW_BYTES = 16 * 2 ** 20;

export async function openOurs(deviceName: string): Promise<Library> {
  if (deviceName.startsWith('sim')) registerBackend(simBackend());
  const device = await deviceAsync(deviceName);
  empty([1], { device }).dispose(); // Makes the driver's context.
  const reports = (await backendReports()).filter(({ type }) =>
    [device.type, 'cpu'].includes(type),
  );
  const facts = reports.map(
    ({ type, devices, notes }) => `${type}: ${[...devices, ...notes].join('; ')}`,
  );
  const window = empty([WINDOW_BYTES], { dtype: 'uint8' });
  const wait = device.type === 'webgpu' ? synchronizeAsync : synchronize;
  let context: Context | undefined;

  return {
    greeting: { about: [`Node ${process.versions.node}`, ...facts], device: String(device) },
    synchronize: () => wait(device),
    async prepare(assignment) {
      context = new Context(device, assignment);
      const task = await taskFor(context);
      const outputs = async () => {
        const lines: string[] = [];
        for (const [name, tensor] of (await task.outputs?.()) ?? []) {
          const { dtype, shape } = tensor;
          const rowMajor = tensor.isContiguous();
          lines.push(await describe({ name, dtype, shape, rowMajor }, piecesOf(tensor, window)));
        }
        return lines;
      };
      return { ...task, outputs };
    },
    release() {
      context?.release();
      emptyCache(device);
      emptyCache('cpu');
    },
  };
}

function taskFor(context: Context): OurTask | Promise<OurTask> {
  const { operation } = context.assignment;
  switch (operation.kind) {
    case 'copy':
      return copyTask(operation, context);
    case 'call':
      return CALLS[operation.name](context.source(operation.from), context);
    case 'batch':
      return batchTask(operation, context);
    case 'duplex':
      return duplexTask(operation, context);
    case 'beside':
      return besideTask(operation, context);
    case 'command':
      return commandTask(operation, context);
    case 'import':
      return importTask(operation, context);
    default:
      return fileTask(operation, context);
  }
}

/** Reads through one small window, because touching new pages costs more than the copy. */
async function* piecesOf(tensor: Tensor, window: Tensor<'uint8'>) {
  using packed = tensor.contiguous();
  const bytes = packed.view([-1]).bitcast('uint8');
  for (let start = 0; start < bytes.numel; start += window.numel) {
    const piece = bytes.slice(0, start, start + window.numel);
    yield (await window.narrow(0, 0, piece.numel).copyFromAsync(piece)).data();
  }
}
