// Seeded random programs. Each call is made on real tensors and, in call order, on plain bytes;
// nothing is awaited unless the program draws it, so that calls overlap as much as they can.
import assert from 'node:assert/strict';
import { referenceCopy } from '@tensorferry/backend-sim';
import {
  cat,
  catAsync,
  copyAll,
  copyAllAsync,
  createEvent,
  createStream,
  currentStream,
  dtypeWidth,
  emptyCache,
  fromBuffer,
  moveAll,
  moveAllAsync,
  stack,
  stackAsync,
  synchronize,
  tensor,
  withDevice,
  withStream,
} from 'tensorferry';
import { range, seeded } from './support.js';

const DTYPES = ['uint8', 'int16', 'int32', 'float16', 'float32', 'float64'];
const STEPS = 40;

/** The CPU and the given devices, each with three streams. */
export const machineOf = (devices) =>
  ['cpu', ...devices].map((device) => ({
    device,
    streams: [currentStream(device), createStream(device), createStream(device)],
  }));

/** `scale` multiplies the rows, so that work on a real device lasts long enough to race. */
export async function runProgram(seed, machine, scale = 1) {
  const program = new Program(seed, machine, scale);
  try {
    for (let step = 0; step < STEPS; step++) await program.step();
    await program.finish();
  } catch (error) {
    throw new Error(`program ${seed} failed after:\n${program.log.join('\n')}`, { cause: error });
  }
}

class Program {
  /** Owners, each with the bytes that its storage should hold. */
  items = [];
  promises = [];
  log = [];

  constructor(seed, machine, scale) {
    Object.assign(this, { random: seeded(seed), machine, scale });
  }

  step() {
    const { pick } = this.random;
    const moves = [
      'copy',
      'copy',
      'copy',
      'copy',
      'convert',
      'batch',
      'moveMany',
      'join',
      'scaled',
      'pages',
      'fill',
      'resize',
      'read',
      'dispose',
      'create',
      'meddle',
    ];
    const move = this.items.length < 3 ? 'create' : pick(moves);
    const later = this.random(2) === 0;
    this.log.push(`${move}${later ? ' async' : ''}`);
    return this.anywhere(() => this[move](later));
  }

  /** Runs `call` with any current device and streams. */
  anywhere(call) {
    const { pick } = this.random;
    const inContext = this.machine.reduce(
      (inner, { streams }) =>
        () =>
          withStream(pick(streams), inner),
      () => withDevice(pick(this.machine).device, call),
    );
    return inContext();
  }

  async finish() {
    await Promise.all(this.promises);
    for (const item of this.items) {
      assert.deepEqual(item.owner.toBytes(), bytesSeen(item, item.owner));
      item.owner.dispose();
    }
  }

  create() {
    const { random } = this;
    const shape = [(1 + random(6)) * this.scale, 1 + random(6)];
    const values = Uint8Array.from({ length: shape[0] * shape[1] }, () => random(100));
    const { device } = random.pick(this.machine);
    using source = fromBuffer(values, { shape });
    const pinned = device === 'cpu' && random(2) === 0;
    const owner = source.to({ device, dtype: random.pick(DTYPES), pinned, copy: true });
    const item = { owner, bytes: new Uint8Array(owner.nbytes) };
    model(item, owner, { bytes: values }, source);
    this.items.push(item);
  }

  copy(later) {
    const [dst, src] = this.modelledPair(this.anyItem(), this.anyItem());
    if (later) this.expect(dst.copyFromAsync(src));
    else dst.copyFrom(src);
  }

  /** Mostly between the rows of two tensors, so that the pairs are independent and travel together. */
  batch(later) {
    const { random } = this;
    const [to, from] = [this.anyItem(), this.anyItem()];
    const pairs = range(Math.min(to.owner.shape[0], 12)).map((row) =>
      random(8) === 0
        ? this.modelledPair(this.anyItem(), this.anyItem())
        : this.modelledPair(to, from, to.owner.narrow(0, row, 1)),
    );
    if (later) this.expect(copyAllAsync(pairs));
    else copyAll(pairs);
  }

  moveMany(later) {
    const items = range(2 + this.random(5)).map(() => this.anyItem());
    const views = items.map((item) => this.viewOf(item));
    const { device } = this.random.pick(this.machine);
    const dtype = this.random.pick([undefined, ...DTYPES]);
    const scaling = dtype && this.random(3) === 0 ? { scale: -1, bias: 3 } : undefined;
    const expected = views.map((view, at) =>
      scaling ? bytesScaled(items[at], view, dtype, scaling) : bytesSeen(items[at], view, dtype),
    );
    const memoryFormat = this.random.pick(['preserve', 'contiguous']);
    const target = { device, dtype, memoryFormat, copy: true, ...scaling };
    if (later) this.check(moveAllAsync(views, target), expected);
    else this.check(moveAll(views, target), expected);
  }

  join(later) {
    const { random } = this;
    const items = range(2 + random(4)).map(() => this.anyItem());
    const wide = items.map((item) => this.viewOf(item));
    const columns = Math.min(...wide.map(({ shape }) => shape[1]));
    const stacking = random(2) === 0;
    const views = wide.map((view) =>
      view.slice(0, 0, stacking ? 1 : undefined).narrow(1, 0, columns),
    );
    const rows = views.reduce((sum, { shape }) => sum + shape[0], 0);
    const dtype = random.pick(DTYPES);
    const plain = new Uint8Array(
      Buffer.concat(views.map((view, at) => bytesSeen(items[at], view, 'float64'))),
    );
    const joined = rowMajor([rows, columns], 'float64');
    const scaling = random(2) === 0 ? this.scalingFor(joined.shape) : undefined;
    const expected = scaling
      ? bytesScaled({ bytes: plain }, joined, dtype, scaling)
      : new Uint8Array(Buffer.concat(views.map((view, at) => bytesSeen(items[at], view, dtype))));
    this.withFactors(scaling, (factors) => {
      const target = { device: random.pick(this.machine).device, dtype, ...factors };
      const join = stacking ? [stack, stackAsync] : [cat, catAsync];
      const result = join[Number(later)](views, 0, target);
      this.check(later ? result.then((owner) => [owner]) : [result], [expected]);
    });
  }

  scaled(later) {
    const to = this.anyItem();
    const from = this.random(4) === 0 ? to : this.anyItem();
    const [dst, src] = this.fitted(this.viewOf(to), this.viewOf(from));
    const scaling = this.scalingFor(dst.shape);
    const bytes = bytesScaled(from, src.expand(dst.shape), dst.dtype, scaling);
    model(to, dst, { bytes }, rowMajor(dst.shape, dst.dtype));
    this.withFactors(scaling, (factors) =>
      later ? this.expect(dst.copyFromAsync(src, factors)) : dst.copyFrom(src, factors),
    );
  }

  /** Calls on the pages of one tensor and on all of it, now and then more than its queues keep apart. */
  pages() {
    const { random } = this;
    const item = this.anyItem();
    const { owner } = item;
    const crowded = this.scale === 1 && random(20) === 0;
    for (let left = crowded ? 300 : 6; left > 0; left--) {
      const start = random(owner.shape[0]);
      const page = owner.slice(0, start, start + (1 + random(2)) * this.scale);
      const later = crowded || random(4) > 0;
      this.anywhere(() =>
        random(2) === 0
          ? this.fill(later, item, page)
          : this.read(later, item, random(2) === 0 ? owner : page),
      );
    }
  }

  convert(later) {
    const from = this.random.pick(this.items);
    const src = this.viewOf(from);
    const { device } = this.random.pick(this.machine);
    const target = {
      device,
      dtype: this.random.pick(DTYPES),
      memoryFormat: 'contiguous',
      copy: true,
    };
    const bytes = bytesSeen(from, src, target.dtype);
    const keep = (owner) => this.items.push({ owner, bytes });
    if (later) this.expect(src.toAsync(target).then(keep));
    else keep(src.to(target));
  }

  fill(later, item = this.anyItem(), dst = this.viewOf(item)) {
    const value = this.random(100);
    const scalar = fromBuffer(Uint8Array.of(value));
    model(item, dst, { bytes: scalar.data() }, scalar.expand(dst.shape));
    if (later) this.expect(dst.fillAsync(value));
    else dst.fill(value);
  }

  resize(later) {
    const item = this.random.pick(this.items);
    const { owner } = item;
    const shape = [(1 + this.random(40)) * this.scale, 1 + this.random(6)];
    const needed = shape[0] * shape[1] * dtypeWidth(owner.dtype);
    const exact = !later && this.random(2) === 0;
    const bytes = new Uint8Array(exact ? needed : Math.max(needed, item.bytes.length));
    bytes.set(item.bytes.subarray(0, bytes.length));
    item.bytes = bytes;
    if (exact) owner.storage.resize(needed);
    if (later) this.expect(owner.resizeAsync(shape));
    else owner.resize(shape);
  }

  read(later, item = this.anyItem(), view = this.viewOf(item)) {
    const expected = bytesSeen(item, view);
    const check = (bytes) => assert.deepEqual(bytes, expected);
    if (later) this.expect(view.toBytesAsync().then(check));
    else check(view.toBytes());
  }

  dispose() {
    this.items.splice(this.random(this.items.length), 1)[0].owner.dispose();
  }

  /** Calls that must make no difference to the result. */
  meddle(later) {
    const { pick } = this.random;
    const { device, streams } = pick(this.machine);
    if (later) return pick([undefined, ...this.promises]);
    const event = () => createEvent({ timing: this.random(2) === 0 }).record(pick(streams));
    return pick([
      () => synchronize(device),
      () => this.expect(event().synchronizeAsync()),
      () => pick(pick(this.machine).streams).wait(event()),
      () => device !== 'cpu' && this.random(4) === 0 && emptyCache(device),
    ])();
  }

  anyItem() {
    return this.random.pick(this.items);
  }

  /** Narrows two views until one can be copied to the other. */
  fitted(dst, src) {
    let pair = [dst, src];
    for (const dim of [0, 1]) {
      const size = Math.min(dst.shape[dim], src.shape[dim]);
      if (src.shape[dim] === 1) continue;
      pair = pair.map((view) => view.narrow(dim, this.random(view.shape[dim] - size + 1), size));
    }
    return pair;
  }

  /** The two ends of a copy that the model has already made. */
  modelledPair(to, from, view = this.viewOf(to)) {
    const [dst, src] = this.fitted(view, this.viewOf(from));
    model(to, dst, from, src.expand(dst.shape));
    return [dst, src];
  }

  /** The products are exact, so that the model needs no fused multiply-add. */
  scalingFor(shape) {
    const { random } = this;
    const dim = random.pick([0, -1]);
    const factor = (draw) => (random(3) === 0 ? draw() : range(shape.at(dim)).map(draw));
    const scale = factor(() => random.pick([1, -1, 0.5, 2]));
    return { scale, bias: factor(() => random(9)), dim };
  }

  /** Sometimes passes the scale as a tensor, which is overwritten and disposed straight afterwards. */
  withFactors(scaling, call) {
    if (!scaling || this.random(2) === 0) return void call(scaling);
    const { device } = this.random.pick(this.machine);
    using scale = this.anywhere(() => tensor(scaling.scale, { device }));
    call({ ...scaling, scale });
    this.expect(this.anywhere(() => scale.fillAsync(99)));
  }

  /** Reads new owners, or a promise of them, and disposes them. */
  check(made, expected) {
    const read = async (owners) => {
      const reading = owners.map((owner) => this.anywhere(() => owner.toBytesAsync()));
      for (const owner of owners) owner.dispose();
      assert.deepEqual(await Promise.all(reading), expected);
    };
    this.expect(made instanceof Promise ? made.then(read) : read(made));
  }

  viewOf({ owner }) {
    const { random } = this;
    let view = owner;
    if (random(2)) return view;
    if (random(2)) view = view.transpose(0, 1);
    for (const dim of range(2)) {
      if (random(3) === 0) view = view.flip(dim);
      if (random(3) === 0)
        view = view.slice(dim, random(view.shape[dim]), undefined, 1 + random(2));
    }
    return view;
  }

  expect(promise) {
    // Failures are reported by `finish`, and must not count as unhandled before that.
    promise.catch(() => {});
    this.promises.push(promise);
  }
}

function model(to, dst, from, src) {
  const [dstWidth, srcWidth] = [dtypeWidth(dst.dtype), dtypeWidth(src.dtype)];
  const plan = {
    shape: src.shape,
    dstStrides: dst.strides,
    srcStrides: src.strides,
    dstDType: dst.dtype,
    srcDType: src.dtype,
    dstWidth,
    srcWidth,
  };
  referenceCopy(plan, to.bytes, dst.offset * dstWidth, from.bytes, src.offset * srcWidth);
}

const rowMajor = (shape, dtype) => ({ dtype, shape, strides: [shape[1], 1], offset: 0 });

function bytesSeen(item, view, dtype = view.dtype) {
  const [rows, columns] = view.shape;
  const bytes = new Uint8Array(rows * columns * dtypeWidth(dtype));
  model({ bytes }, rowMajor(view.shape, dtype), item, view);
  return bytes;
}

function bytesScaled(item, view, dtype, { scale, bias, dim }) {
  const [, columns] = view.shape;
  const values = new Float32Array(bytesSeen(item, view, 'float32').buffer).map((value, at) => {
    const index = dim === 0 ? Math.floor(at / columns) : at % columns;
    return value * (scale[index] ?? scale) + (bias[index] ?? bias);
  });
  return bytesSeen(
    { bytes: new Uint8Array(values.buffer) },
    rowMajor(view.shape, 'float32'),
    dtype,
  );
}
