// A safetensors file is a little-endian 64-bit length, a JSON header of that length, and then the
// tensors, row-major and end to end. The header's offsets count from the end of the header.
import type { DType } from '@tensorferry/core';

export const LENGTH_BYTES = 8;
export const METADATA_KEY = '__metadata__';

/** Its last dimension counts 4-bit values in a file, and pairs of them in a tensor. */
export const PAIRED_DTYPE = 'float4_e2m1fn_x2';

export const DTYPE_CODES: ReadonlyMap<DType, string> = new Map([
  ['bool', 'BOOL'],
  ['int8', 'I8'],
  ['int16', 'I16'],
  ['int32', 'I32'],
  ['int64', 'I64'],
  ['uint8', 'U8'],
  ['uint16', 'U16'],
  ['uint32', 'U32'],
  ['uint64', 'U64'],
  ['float16', 'F16'],
  ['bfloat16', 'BF16'],
  ['float32', 'F32'],
  ['float64', 'F64'],
  ['complex64', 'C64'],
  ['float8_e4m3fn', 'F8_E4M3'],
  ['float8_e5m2', 'F8_E5M2'],
  ['float8_e4m3fnuz', 'F8_E4M3FNUZ'],
  ['float8_e5m2fnuz', 'F8_E5M2FNUZ'],
  ['float8_e8m0fnu', 'F8_E8M0'],
  [PAIRED_DTYPE, 'F4'],
]);
