/** The calls that take one tensor, by the names that peers/ also use. */
import {
  compileKernel,
  compileKernelAsync,
  createEvent,
  createStream,
  empty,
  emptyAll,
  fromBuffer,
  fromDLPack,
  fromSegment,
  full,
  memoryStats,
  receive,
  routeOf,
  scope,
  share,
  shareAsync,
  synchronize,
  synchronizeAsync,
  type Tensor,
  tensor,
  toDLPack,
  toDLPackAsync,
  toIpc,
  toIpcAsync,
  withDevice,
  withStream,
  zeros,
} from 'tensorferry';
import { Unsupported } from '../protocol.js';
import { type Context, named, type OurTask } from './context.js';

type Recipe = (x: Tensor, context: Context) => OurTask | Promise<OurTask>;

const FILL_VALUE = 3;
const KERNEL = 'extern "C" __global__ void put(float* x, float value) { x[threadIdx.x] = value; }';

const like = ({ dtype, device }: Tensor) => ({ dtype, device });

/** `bind` runs once, and returns the call. */
const view =
  (bind: (x: Tensor) => () => Tensor): Recipe =>
  (x) => {
    const call = bind(x);
    return { call, outputs: () => named(call()) };
  };

/** A call that makes no tensor. */
const plain =
  (blocking: (x: Tensor) => unknown, twin = blocking): Recipe =>
  (x, { assignment }) => ({ call: assignment.async ? () => twin(x) : () => blocking(x) });

export const CALLS: Record<string, Recipe> = {
  empty(x) {
    const [{ shape }, options] = [x, like(x)];
    return { call: () => empty(shape, options).dispose() };
  },
  zeros: (x, context) => context.making(() => zeros(x.shape, like(x))),
  full: (x, context) => context.making(() => full(x.shape, FILL_VALUE, like(x))),
  async 'tensor from arrays'(x, context) {
    const values = await x.toArrayAsync();
    return context.making(() => tensor(values, like(x)));
  },
  async 'tensor from a typed array'(x, context) {
    const values = await x.toTypedArrayAsync();
    return context.making(() => tensor(values, { ...like(x), shape: x.shape }));
  },
  async fromBuffer(x, context) {
    const [values, options] = [await x.toTypedArrayAsync(), { shape: x.shape }];
    return context.making(() => fromBuffer(values, options));
  },

  transpose: view((x) => () => x.transpose(0, 1)),
  permute: view((x) => () => x.permute(1, 0)),
  slice: view((x) => () => x.slice(1, 1, 7, 2)),
  select: view((x) => () => x.select(0, 1)),
  narrow: view((x) => () => x.narrow(0, 1, 4)),
  flip: view((x) => () => x.flip(0)),
  expand: view((x) => () => x.expand([2, 8, 8])),
  squeeze: view((x) => () => x.squeeze()),
  unsqueeze: view((x) => () => x.unsqueeze(0)),
  view: view((x) => () => x.view([-1])),
  asStrided: view((x) => () => x.asStrided([4, 4], [16, 2])),
  bitcast: view((x) => () => x.bitcast('uint8')),

  clone: (x, context) => context.making(() => x.clone()),
  contiguous: (x, context) => context.making(() => x.contiguous()),
  reshape: (x, context) => context.making(() => x.reshape([-1])),
  retain: (x, context) => context.making(() => x.retain()),

  fill: (x, context) =>
    context.writing(
      x,
      () => x.fill(FILL_VALUE),
      () => x.fillAsync(FILL_VALUE),
    ),
  /** Grows an empty tensor by each row in turn. */
  resize(x, context) {
    const [rows, width] = x.shape;
    return context.making(
      () => {
        const grown = empty([0, width], like(x));
        for (let row = 0; row < rows; row++) {
          grown
            .resize([row + 1, width])
            .select(0, row)
            .copyFrom(x.select(0, row));
        }
        return grown;
      },
      async () => {
        const grown = empty([0, width], like(x));
        for (let row = 0; row < rows; row++) {
          await grown.resizeAsync([row + 1, width]);
          await grown.select(0, row).copyFromAsync(x.select(0, row));
        }
        return grown;
      },
    );
  },

  toArray: plain(
    (x) => x.toArray(),
    (x) => x.toArrayAsync(),
  ),
  toTypedArray: plain(
    (x) => x.toTypedArray(),
    (x) => x.toTypedArrayAsync(),
  ),
  toBytes: plain(
    (x) => x.toBytes(),
    (x) => x.toBytesAsync(),
  ),
  item: plain(
    (x) => x.item(),
    (x) => x.itemAsync(),
  ),
  data: plain((x) => x.data()),
  withData: plain((x) => x.withData('read', async (array) => array.length)),
  withSegment: plain(
    (x) => x.withSegment('read', ({ offset }) => offset),
    (x) => x.withSegmentAsync('read', ({ offset }) => offset),
  ),

  scope: plain((x) => scope(() => void empty(x.shape, like(x)))),
  withDevice: plain((x) => withDevice(x.device, () => {})),
  withStream(x) {
    const stream = createStream(x.device);
    return { call: () => withStream(stream, () => {}) };
  },
  event(x, context) {
    const [event, stream] = [createEvent(), createStream(x.device)];
    const wait = context.assignment.async ? 'synchronizeAsync' : 'synchronize';
    return {
      call() {
        event.record(stream);
        return event[wait]();
      },
    };
  },
  synchronize: plain(
    (x) => synchronize(x.device),
    (x) => synchronizeAsync(x.device),
  ),
  memoryStats: plain((x) => memoryStats(x.device)),

  createStream: plain((x) => createStream(x.device)),
  'storage.resize': plain(({ storage, nbytes }) =>
    storage.resize(storage.nbytes === nbytes ? 2 * nbytes : nbytes),
  ),
  routeOf: plain((x) => routeOf(x, x)),
  emptyAll(x) {
    const specs = [{ shape: x.shape, ...like(x) }];
    return { call: async () => (await emptyAll(specs))[0].dispose() };
  },

  launch(x, context) {
    const kernel = compileKernel(KERNEL, { device: x.device });
    const options = { grid: 1, block: x.numel };
    return context.writing(
      x,
      () => kernel.launch(options, x, FILL_VALUE),
      () => kernel.launchAsync(options, x, FILL_VALUE),
    );
  },
  'cached compileKernel': plain(
    ({ device }) => compileKernel(KERNEL, { device }),
    ({ device }) => compileKernelAsync(KERNEL, { device }),
  ),
  'share and receive': (x, context) =>
    context.making(
      () => receive(share(x)),
      async () => receive(await shareAsync(x)),
    ),
  'DLPack and back': (x, context) =>
    context.making(
      () => fromDLPack(toDLPack(x)),
      async () => fromDLPack(await toDLPackAsync(x)),
    ),
  toIpc(x, context) {
    const exported = context.own(empty(x.shape, { ...like(x), ipc: true }));
    return { call: () => (context.assignment.async ? toIpcAsync : toIpc)(exported) };
  },
  fromSegment(x, context) {
    const pointer = x.withSegment('read', (loan) => loan.pointer);
    if (pointer === undefined) throw new Unsupported(`${x.device} has no addresses`);
    const options = { shape: x.shape, dtype: x.dtype, nbytes: x.nbytes };
    return context.making(() => fromSegment(x.device, pointer, options));
  },

  /** Holds a tensor for each row, and frees every other one before the rest. */
  'live allocations'(x) {
    const [[length, width], options] = [x.shape, like(x)];
    return {
      call() {
        const live = Array.from({ length }, () => empty([width], options));
        for (const first of [0, 1]) for (let at = first; at < length; at += 2) live[at].dispose();
      },
    };
  },
  /** Reads each row on a stream of its own. */
  streams(x, context) {
    const lanes = Array.from({ length: x.shape[0] }, (_, row) => ({
      stream: createStream(x.device),
      source: x.select(0, row),
      destination: context.own(empty(x.shape.slice(1), like(x))),
    }));
    return {
      call() {
        for (const { stream, source, destination } of lanes) {
          withStream(stream, () => destination.copyFrom(source));
        }
      },
    };
  },
};
