// NumPy spells a dtype as a byte order, a kind and a width in bytes, such as '<f4'.
import type { DType } from '@tensorferry/core';
import { quote, unsupported } from '../messages.js';

export const NUMPY_CODES: ReadonlyMap<DType, string> = new Map([
  ['bool', 'b1'],
  ['int8', 'i1'],
  ['int16', 'i2'],
  ['int32', 'i4'],
  ['int64', 'i8'],
  ['uint8', 'u1'],
  ['uint16', 'u2'],
  ['uint32', 'u4'],
  ['uint64', 'u8'],
  ['float16', 'f2'],
  ['float32', 'f4'],
  ['float64', 'f8'],
  ['complex64', 'c8'],
  ['complex128', 'c16'],
]);

const DTYPES_BY_CODE = new Map([...NUMPY_CODES].map(([dtype, code]) => [code, dtype]));

const OTHER_KINDS: readonly (readonly [RegExp, string])[] = [
  [/^O/, 'an object array, which needs pickle to load; save an array of numbers'],
  [/^[USa]/, 'a string dtype; save an array of numbers'],
  [/^[Mm]/, "a date or time dtype; save its view('int64')"],
  [/^V/, 'raw bytes, as NumPy stores bfloat16 and float8; save its view as unsigned integers'],
];

export function parseDescr(descr: string): { dtype: DType; byteOrder: 'little' | 'big' } {
  const code = descr.replace(/^[<>|=]/, '');
  const dtype = DTYPES_BY_CODE.get(code);
  if (dtype) return { dtype, byteOrder: descr.startsWith('>') ? 'big' : 'little' };
  const kind = OTHER_KINDS.find(([pattern]) => pattern.test(code))?.[1];
  const other = 'no tensor dtype; cast it to one, such as float64';
  throw unsupported(`NumPy's ${quote(descr)} is ${kind ?? other}`);
}
