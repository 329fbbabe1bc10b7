import { FerryError, invalid, show } from './errors.js';

/** The typed array that holds each dtype. 16- and 8-bit floats are held as their bits. */
const ARRAYS = {
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
  float8_e4m3fn: Uint8Array,
  float8_e5m2: Uint8Array,
  float8_e4m3fnuz: Uint8Array,
  float8_e5m2fnuz: Uint8Array,
  float8_e8m0fnu: Uint8Array,
  float4_e2m1fn_x2: Uint8Array,
};

export type DType = keyof typeof ARRAYS;
export type TypedArrayOf<D extends DType> = InstanceType<(typeof ARRAYS)[D]>;
export type TypedArray = (typeof ARRAYS)[DType]['prototype'];

export const DTYPES = Object.freeze(Object.keys(ARRAYS)) as readonly DType[];

/** Moved, saved and bitcast, but never cast. */
const OPAQUE: ReadonlySet<DType> = new Set([
  'float8_e4m3fnuz',
  'float8_e5m2fnuz',
  'float8_e8m0fnu',
  'float4_e2m1fn_x2',
]);

export const isComplex = (dtype: DType): boolean => dtype === 'complex64' || dtype === 'complex128';
export const isFloat = (dtype: DType): boolean => dtype.includes('float');
export const isOpaque = (dtype: DType): boolean => OPAQUE.has(dtype);

const WIDTHS = new Map<unknown, number>(
  DTYPES.map((dtype) => [dtype, ARRAYS[dtype].BYTES_PER_ELEMENT * (isComplex(dtype) ? 2 : 1)]),
);

/** A call asks about one dtype many times, and a comparison costs far less than a lookup. */
const latest: { dtype: unknown; width: number } = { dtype: 'uint8', width: 1 };

function widthOf(value: unknown): number | undefined {
  if (value !== latest.dtype) {
    const width = WIDTHS.get(value);
    if (width === undefined) return undefined;
    latest.dtype = value;
    latest.width = width;
  }
  return latest.width;
}

export const isDType = (value: unknown): value is DType => widthOf(value) !== undefined;

/** Bytes in one element. */
export const dtypeWidth = (dtype: DType): number => widthOf(dtype) as number;

/** Bytes in one element of its typed array, which holds a complex number as two. */
export const arrayElementWidth = (dtype: DType): number => ARRAYS[dtype].BYTES_PER_ELEMENT;

export function checkDType(operation: string, value: unknown): DType {
  if (isDType(value)) return value;
  throw invalid(operation, `unknown dtype ${show(value)}; use one of ${DTYPES.join(', ')}`);
}

export function checkCast(operation: string, from: DType, to: DType): void {
  if (from === to) return;
  const refuse = (cure: string) =>
    new FerryError('UNSUPPORTED', `${operation}: cannot cast ${from} to ${to}; ${cure}`);
  if (isOpaque(from) || isOpaque(to)) throw refuse("use bitcast('uint8') to work on the bits");
  if (isComplex(from) && !isComplex(to)) throw refuse('bitcast to a float dtype to see both parts');
}

export function typedArrayOver<D extends DType>(
  dtype: D,
  buffer: ArrayBufferLike,
  byteOffset: number,
  nbytes: number,
): TypedArrayOf<D> {
  const type = ARRAYS[dtype];
  return new type(
    buffer as ArrayBuffer,
    byteOffset,
    nbytes / type.BYTES_PER_ELEMENT,
  ) as TypedArrayOf<D>;
}

/** Keyed by tag rather than class, so that arrays from another realm are known too. */
const BY_ARRAY_TAG = new Map<unknown, DType>([
  ['Int8Array', 'int8'],
  ['Int16Array', 'int16'],
  ['Int32Array', 'int32'],
  ['BigInt64Array', 'int64'],
  ['Uint16Array', 'uint16'],
  ['Uint32Array', 'uint32'],
  ['BigUint64Array', 'uint64'],
  ['Float16Array', 'float16'],
  ['Float32Array', 'float32'],
  ['Float64Array', 'float64'],
]);

/** The dtype of a typed array's elements. Anything else is bytes. */
export const dtypeOfArray = (source: ArrayBufferView | ArrayBufferLike): DType =>
  BY_ARRAY_TAG.get((source as TypedArray)[Symbol.toStringTag]) ?? 'uint8';

/** `dtypeOfArray`, for the type checker. */
export type DTypeOfArray<A> = A extends { [Symbol.toStringTag]: `${infer Name}Array` }
  ? Lowercase<Name extends `Big${infer Rest}` ? Rest : Name> extends infer D extends DType
    ? D
    : 'uint8'
  : 'uint8';
