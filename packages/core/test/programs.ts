// Seeded random programs. Each call is made on real tensors and, in call order, on plain bytes;
// nothing is awaited unless the program draws it, so that calls overlap as much as they can.
import assert from 'node:assert/strict';
import { referenceCopy } from '@tensorferry/backend-sim';
import {
  createEvent,
  createStream,
  currentStream,
  dtypeWidth,
  emptyCache,
  fromBuffer,
  synchronize,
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
    const inContext = this.machine.reduce(
      (inner, { streams }) =>
        () =>
          withStream(pick(streams), inner),
      () => withDevice(pick(this.machine).device, () => this[move](later)),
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
    const [to, from] = [this.random.pick(this.items), this.random.pick(this.items)];
    let [dst, src] = [this.viewOf(to), this.viewOf(from)];
    for (const dim of [0, 1]) {
      const size = Math.min(dst.shape[dim], src.shape[dim]);
      if (src.shape[dim] === 1) continue;
      [dst, src] = [dst, src].map((view) =>
        view.narrow(dim, this.random(view.shape[dim] - size + 1), size),
      );
    }
    model(to, dst, from, src.expand(dst.shape));
    if (later) this.expect(dst.copyFromAsync(src));
    else dst.copyFrom(src);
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

  fill(later) {
    const item = this.random.pick(this.items);
    const [dst, value] = [this.viewOf(item), this.random(100)];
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

  read(later) {
    const item = this.random.pick(this.items);
    const view = this.viewOf(item);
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

function bytesSeen(item, view, dtype = view.dtype) {
  const bytes = new Uint8Array(view.numel * dtypeWidth(dtype));
  model({ bytes }, { dtype, strides: [view.shape[1], 1], offset: 0 }, item, view);
  return bytes;
}
