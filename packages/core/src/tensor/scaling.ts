// Reads the options `scale`, `bias` and `dim`.
import { isBigInt64Array, isBigUint64Array, isTypedArray } from 'node:util/types';
import { copy } from '../copy/copy.js';
import type { Region } from '../copy/region.js';
import { copyScaled, type Scaling } from '../copy/scaled.js';
import { type DType, dtypeWidth, isComplex, isFloat, isOpaque } from '../dtype.js';
import { FerryError, invalid, show, showList } from '../errors.js';
import { Layout } from '../layout/layout.js';
import { checkDim } from '../layout/views.js';
import { Tensor } from './tensor.js';

/** One value for all elements, or one for each index of a dimension. */
export type Factor = number | readonly number[] | (ArrayBufferView & ArrayLike<number>) | Tensor;

/** Each element becomes `element * scale + bias`, as one fused multiply-add in float32. */
export interface ScaleOptions {
  scale?: Factor | undefined;
  bias?: Factor | undefined;
  /** The result's dimension that they run along. By default, the only one of their length. */
  dim?: number | undefined;
}

export const SCALE_OPTIONS = ['scale', 'bias', 'dim'];

type WideFloat = 'float16' | 'bfloat16' | 'float32' | 'float64';

/** `scaledDType`, for the type checker. */
export type ScaledDType<D extends DType> = D extends WideFloat ? D : 'float32';

/** The result's dtype when none is named. An integer or a float8 would lose most of each value. */
export const scaledDType = (dtype: DType): DType =>
  isFloat(dtype) && dtypeWidth(dtype) > 1 ? dtype : 'float32';

export function asksToScale(operation: string, { scale, bias, dim }: ScaleOptions): boolean {
  if (scale !== undefined || bias !== undefined) return true;
  if (dim === undefined) return false;
  throw invalid(
    operation,
    `dim ${show(dim)} says where a scale or a bias applies; pass one of them`,
  );
}

/** A blocking copy, scaled if the options say so. */
export function copyWith(
  operation: string,
  dst: Region,
  src: Region,
  options?: ScaleOptions,
): void {
  const scaling = options && scalingOf(operation, options, dst, src.dtype);
  if (scaling) copyScaled(operation, dst, src, scaling);
  else copy(operation, dst, src);
}

/** A scale or a bias. Plain values count as having one dimension. */
interface Operand {
  readonly name: string;
  readonly shape: readonly number[];
  readonly length: number;
  readonly values: ArrayLike<number> | Tensor;
}

/** Takes the plain values as they are now. Undefined means a plain copy. */
export function scalingOf(
  operation: string,
  options: ScaleOptions,
  dst: Omit<Region, 'memory'>,
  srcDType: DType,
): Scaling | undefined {
  if (!asksToScale(operation, options)) return undefined;
  checkReal(operation, 'the source', srcDType);
  checkReal(operation, 'the result', dst.dtype);
  // Adding -0 changes nothing, whereas adding 0 would turn -0 into 0.
  const { scale = 1, bias = -0 } = options;
  const operands = [operandOf(operation, 'scale', scale), operandOf(operation, 'bias', bias)];
  const { shape, strides } = dst.layout;
  const dim = dimOf(operation, operands, shape, options.dim);
  const count = dim === undefined ? 1 : shape[dim];
  const backwards = dim !== undefined && strides[dim] < 0;
  const pairs = new Float32Array(2 * count);
  const tensors = [];
  for (const [placeInPair, { name, values, length }] of operands.entries()) {
    if (values instanceof Tensor) {
      tensors.push({ values: lineOf(values.region(operation), backwards), placeInPair });
      continue;
    }
    for (let index = 0; index < count; index++) {
      const value = values[length === 1 ? 0 : index];
      if (typeof value !== 'number') {
        throw invalid(operation, `${name}[${index}] must be a number, not ${show(value)}`);
      }
      pairs[2 * (backwards ? count - 1 - index : index) + placeInPair] = value;
    }
  }
  return { dim, pairs, tensors };
}

function checkReal(operation: string, name: string, dtype: DType): void {
  if (!isComplex(dtype) && !isOpaque(dtype)) return;
  const problem = `scale and bias work in float32, and ${name} is ${dtype}`;
  throw new FerryError('UNSUPPORTED', `${operation}: ${problem}; bitcast it to a dtype that casts`);
}

function operandOf(operation: string, name: string, factor: Factor): Operand {
  if (factor instanceof Tensor) {
    checkReal(operation, name, factor.dtype);
    return { name, shape: factor.layout.shape, length: factor.numel, values: factor };
  }
  const values = typeof factor === 'number' ? [factor] : factor;
  const holdsNumbers = (array: unknown) =>
    isTypedArray(array) && !isBigInt64Array(array) && !isBigUint64Array(array);
  if (Array.isArray(values) || holdsNumbers(values)) {
    return { name, shape: [values.length], length: values.length, values };
  }
  const wanted = 'a number, an array or typed array of numbers, or a Tensor';
  throw invalid(operation, `${name} must be ${wanted}, not ${show(factor)}`);
}

function dimOf(
  operation: string,
  operands: readonly Operand[],
  shape: readonly number[],
  given: number | undefined,
): number | undefined {
  let dim = given === undefined ? undefined : checkDim(operation, given, shape.length);
  const varying = operands.filter(({ length }) => length !== 1);
  if (varying.length === 0) return undefined;
  for (const operand of varying.filter((each) => each.shape.length > 1)) {
    const own = dimByShape(operation, operand, shape);
    dim ??= own;
    if (own === dim) continue;
    const problem = `${operand.name} of shape ${showList(operand.shape)} runs along dimension ${own}`;
    throw mismatch(operation, `${problem}, not ${dim}; scale, bias and dim must agree on one`);
  }
  dim ??= dimByLength(operation, varying[0], shape);
  for (const { name, length } of varying) {
    if (length === shape[dim]) continue;
    const problem = `${name} has ${length} values for dimension ${dim} of ${showList(shape)}`;
    throw mismatch(operation, `${problem}; pass 1 or ${shape[dim]}`);
  }
  return dim;
}

function dimByShape(
  operation: string,
  { name, shape }: Operand,
  result: readonly number[],
): number {
  const dims = [...shape.keys()].filter((dim) => shape[dim] !== 1);
  const added = result.length - shape.length;
  if (dims.length === 1 && added >= 0) return dims[0] + added;
  const problem = `${name} of shape ${showList(shape)} is not along one dimension of ${showList(result)}`;
  throw mismatch(operation, `${problem}; view both so that all its other sizes are 1`);
}

function dimByLength(
  operation: string,
  { name, length }: Operand,
  shape: readonly number[],
): number {
  const dims = [...shape.keys()].filter((dim) => shape[dim] === length);
  if (dims.length === 1) return dims[0];
  const problem = `${name} has ${length} values`;
  if (dims.length === 0) {
    const way = 'pass one value, or one for each index of a dimension';
    throw mismatch(operation, `${problem}, which fit no dimension of ${showList(shape)}; ${way}`);
  }
  const fits = `dimensions ${dims.join(' and ')} of ${showList(shape)}`;
  throw invalid(operation, `${problem}, which fit ${fits}; choose one with { dim }`);
}

/** A tensor with at most one size that is not 1, as that one dimension. */
function lineOf(region: Region, backwards: boolean): Region {
  const { shape, strides, offset, numel } = region.layout;
  const stride = strides[shape.indexOf(numel)] ?? 0;
  const layout = backwards
    ? new Layout([numel], [-stride], offset + (numel - 1) * stride)
    : new Layout([numel], [stride], offset);
  return { ...region, layout };
}

const mismatch = (operation: string, problem: string): FerryError =>
  new FerryError('SHAPE_MISMATCH', `${operation}: ${problem}`);
