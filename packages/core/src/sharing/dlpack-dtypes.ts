import type { DLPackTensor } from '../contract/sharing.js';
import { DTYPES, type DType, dtypeWidth } from '../dtype.js';

type DataType = Pick<DLPackTensor, 'code' | 'bits' | 'lanes'>;

/** Each dtype's `DLDataTypeCode`. */
const CODES: Record<DType, number> = {
  int8: 0,
  int16: 0,
  int32: 0,
  int64: 0,
  uint8: 1,
  uint16: 1,
  uint32: 1,
  uint64: 1,
  float16: 2,
  float32: 2,
  float64: 2,
  bfloat16: 4,
  complex64: 5,
  complex128: 5,
  bool: 6,
  float8_e4m3fn: 10,
  float8_e4m3fnuz: 11,
  float8_e5m2: 12,
  float8_e5m2fnuz: 13,
  float8_e8m0fnu: 14,
  float4_e2m1fn_x2: 17,
};

export function toDataType(dtype: DType): DataType {
  const lanes = dtype === 'float4_e2m1fn_x2' ? 2 : 1;
  return { code: CODES[dtype], bits: (dtypeWidth(dtype) * 8) / lanes, lanes };
}

export const fromDataType = ({ code, bits, lanes }: DataType): DType | undefined =>
  DTYPES.find((dtype) => {
    const ours = toDataType(dtype);
    return ours.code === code && ours.bits === bits && ours.lanes === lanes;
  });
