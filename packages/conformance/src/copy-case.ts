// One copy, compared with the reference. Every byte of the destination's buffer is checked: the
// elements, the gaps between them and the guard bytes around them.
import { referenceCopy } from '@tensorferry/backend-sim';
import { dtypeWidth, readInto, scope, type Tensor, writeFrom } from '@tensorferry/core';
import { during, Violation } from './check.js';
import {
  bothNaN,
  differences,
  elementAround,
  ensureBytes,
  hexOf,
  vectorInputs,
} from './elements.js';
import { fusedMultiplyAdd } from './exact.js';
import type { Mode } from './mode.js';
import { hold, type Place, withFile } from './places.js';
import type { Rig } from './rig.js';
import {
  bufferBytes,
  countOf,
  indexAt,
  offsetOf,
  positionOf,
  showList,
  showView,
  type View,
  viewIn,
} from './view.js';

export interface CopyCase {
  readonly ends: readonly [dst: Place, src: Place];
  /** The two have one shape. A source's stride of 0 is a broadcast. */
  readonly dst: View;
  readonly src: View;
  /** Files have only async calls. */
  readonly mode: Mode;
  /** Both views are of the destination's buffer. */
  readonly overlapping?: boolean;
  /** Elements to repeat through the source's buffer, and what each must become. */
  readonly inputs?: Uint8Array;
  readonly outputs?: Uint8Array;
  readonly scaling?: Scaling;
}

export interface Scaling {
  readonly dim?: number | undefined;
  readonly scale: Float32Array;
  readonly bias?: Float32Array;
  /** Passes them as tensors in this place. */
  readonly heldAt?: Exclude<Place, 'file'> | undefined;
}

/** The two buffers, whole. */
interface Buffers {
  readonly dst: Uint8Array;
  readonly src: Uint8Array;
}

export const checkCopy = (rig: Rig, copy: CopyCase): Promise<void> =>
  during(
    () => describe(copy),
    async () => {
      const before = prepare(rig, copy);
      const after = await scope(() => perform(rig, copy, before));
      compare(copy, before, after.dst);
      if (!copy.overlapping) ensureBytes("the source's buffer changed", after.src, before.src);
    },
  );

const describe = ({ ends, dst, src, mode, overlapping, scaling }: CopyCase): string =>
  [
    `in this ${ends.includes('file') ? 'async' : mode.name} copy:`,
    `  from ${ends[1]}: ${showView(src)}`,
    `  to ${overlapping ? 'the same buffer' : ends[0]}: ${showView(dst)}`,
    ...(scaling ? [`  scaled by ${showScaling(scaling)}`] : []),
  ].join('\n');

const showScaling = ({ dim, scale, bias, heldAt }: Scaling): string =>
  (dim === undefined
    ? `${scale} with a bias of ${bias}`
    : `a pair for each index of dimension ${dim}`) + (heldAt ? `, in tensors at ${heldAt}` : '');

function prepare(rig: Rig, { dst, src, overlapping, inputs, scaling }: CopyCase): Buffers {
  const source = rig.noise(Math.max(bufferBytes(src), overlapping ? bufferBytes(dst) : 0));
  if (inputs) source.set(Buffer.alloc(source.length, inputs));
  else if (scaling || dst.dtype !== src.dtype) sprinkle(source, vectorInputs(src.dtype));
  return { src: source, dst: overlapping ? source : rig.noise(bufferBytes(dst)) };
}

/** Random floats are nearly all huge or tiny, so telling values take every other stretch. */
function sprinkle(bytes: Uint8Array, values: Uint8Array | undefined): void {
  if (!values) return;
  for (let at = 0; at < bytes.length; at += 2 * values.length) {
    bytes.set(values.subarray(0, bytes.length - at), at);
  }
}

async function perform(rig: Rig, copy: CopyCase, before: Buffers): Promise<Buffers> {
  const { ends, dst, src, mode } = copy;
  const [to, from] = ends;
  const target = to === 'file' ? undefined : await hold(rig, to, before.dst);
  const source =
    from === 'file' ? undefined : copy.overlapping ? target : await hold(rig, from, before.src);
  let file = source ? before.dst : before.src;
  const options = copy.scaling && (await optionsFor(rig, copy.scaling));
  if (target && source)
    await mode.copy(viewIn(target, dst), viewIn(source, unexpanded(src)), options);
  else if (target) file = await withFile(file, (fd) => readInto([entry(target, dst, src)], fd));
  else if (source) file = await withFile(file, (fd) => writeFrom([entry(source, src, dst)], fd));
  const contents = (buffer: Tensor | undefined) => (buffer ? mode.read(buffer) : file);
  return { dst: await contents(target), src: await contents(source) };
}

async function optionsFor(rig: Rig, { dim, scale, bias, heldAt }: Scaling) {
  const given = async (values: Float32Array) =>
    heldAt ? (await hold(rig, heldAt, new Uint8Array(values.buffer))).bitcast('float32') : values;
  return { dim, scale: await given(scale), bias: bias && (await given(bias)) };
}

/** Leaves the broadcasting to the copy. */
const unexpanded = (view: View): View => ({
  ...view,
  shape: view.shape.map((size, dim) => (view.strides[dim] === 0 ? 1 : size)),
});

const entry = (buffer: Tensor, view: View, inFile: View) => ({
  tensor: viewIn(buffer, view),
  position: positionOf(inFile),
  dtype: inFile.dtype,
  strides: inFile.strides,
});

/** What the destination's buffer must hold after a copy. */
export function modelCopy(
  dst: View,
  src: View,
  before: Buffers,
  after = new Uint8Array(before.dst),
): Uint8Array {
  const [dstWidth, srcWidth] = [dtypeWidth(dst.dtype), dtypeWidth(src.dtype)];
  const [to, from] = [positionOf(dst), positionOf(src)];
  // The reference would take seconds over the largest copies, which are all like this.
  if (dst.dtype === src.dtype && `${dst.strides}` === '1' && `${src.strides}` === '1') {
    after.set(before.src.subarray(from, from + dst.shape[0] * srcWidth), to);
    return after;
  }
  const strides = { dstStrides: dst.strides, srcStrides: src.strides };
  const dtypes = { dstDType: dst.dtype, srcDType: src.dtype, dstWidth, srcWidth };
  referenceCopy({ shape: dst.shape, ...strides, ...dtypes }, after, to, before.src, from);
  return after;
}

/** By way of a row-major array of float32. */
function modelScaledCopy(dst: View, src: View, { dim, scale, bias }: Scaling, before: Buffers) {
  const { shape } = dst;
  const strides = shape.map((_, each) => countOf(shape.slice(each + 1)));
  const wide: View = { dtype: 'float32', shape, strides, offset: 0 };
  const widened = modelCopy(wide, src, {
    dst: new Uint8Array(4 * countOf(shape)),
    src: before.src,
  });
  const scaled = new Float32Array(widened.buffer).map((value, at) => {
    const index = dim === undefined ? 0 : Math.floor(at / strides[dim]) % shape[dim];
    return fusedMultiplyAdd(value, scale[index], bias?.[index] ?? -0);
  });
  return modelCopy(dst, wide, { dst: before.dst, src: new Uint8Array(scaled.buffer) });
}

function expectation({ dst, src, outputs, scaling }: CopyCase, before: Buffers): Uint8Array {
  if (scaling) return modelScaledCopy(dst, src, scaling, before);
  if (!outputs) return modelCopy(dst, src, before);
  const alreadyCast = { ...src, dtype: dst.dtype };
  const repeated = Buffer.alloc(bufferBytes(alreadyCast), outputs);
  return modelCopy(dst, alreadyCast, { dst: before.dst, src: repeated });
}

function compare(copy: CopyCase, before: Buffers, actual: Uint8Array): void {
  const { dst, src } = copy;
  const expected = expectation(copy, before);
  const [width, srcWidth] = [dtypeWidth(dst.dtype), dtypeWidth(src.dtype)];
  const keepsBits = dst.dtype === src.dtype && !copy.scaling;
  for (const at of differences(actual, expected)) {
    if (!keepsBits && bothNaN(dst.dtype, actual, expected, at)) continue;
    const index = indexAt(dst, Math.floor(at / width));
    if (!index) throw strayWrite(dst, at);
    const [got, wanted] = [actual, expected].map((bytes) => hexOf(elementAround(bytes, at, width)));
    const source = hexOf(elementAround(before.src, offsetOf(src, index) * srcWidth, srcWidth));
    const problem = `element ${showList(index)} is ${got}, not ${wanted}`;
    throw new Violation(`${problem}; the source has ${source}`);
  }
}

function strayWrite(dst: View, at: number): Violation {
  const distance = at - positionOf(dst);
  const where = `${Math.abs(distance)} ${distance < 0 ? 'before' : 'after'} its first`;
  return new Violation(`a byte outside the destination was overwritten, ${where}`);
}
