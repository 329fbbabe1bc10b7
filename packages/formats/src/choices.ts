// The options that `load` and `open` share.
import {
  checkDType,
  Device,
  type DeviceLike,
  type DType,
  dtypeWidth,
  isFloat,
} from '@tensorferry/core';
import type { Rule, Rules } from './arguments.js';
import { FORMAT_NAMES, type FormatName, type TensorDescription } from './format.js';
import { invalid, quote, unsupported } from './messages.js';
import type { StoredTensor } from './stored.js';

export type Input = string | URL | ArrayBufferView | ArrayBufferLike;

/** Chooses for one tensor, as the file describes it. Undefined takes the default. */
export type Chooser<Choice> = (name: string, description: TensorDescription) => Choice | undefined;

export interface OpenOptions {
  /** The default is `'cpu'`. `'meta'` reads no tensor's bytes. */
  readonly device?: DeviceLike | Chooser<DeviceLike> | undefined;
  /** A plain dtype casts only floats of 16 bits or more. A function may cast any tensor. */
  readonly dtype?: DType | Chooser<DType> | undefined;
  /** The formats allowed. The default is all of them. */
  readonly format?: FormatName | readonly FormatName[] | undefined;
  /** Caps the bytes of one load or read. The default is 64 times the files, and at least 1 GiB. */
  readonly maxBytes?: number | undefined;
}

export interface Target {
  readonly device: DeviceLike;
  readonly dtype: DType;
}

const isDevice = (value: unknown) => value instanceof Device || typeof value === 'string';

export const DEVICE_RULE: Rule = ['a device or its name', isDevice];

export const OPEN_RULES: Rules<OpenOptions> = {
  device: [
    'a device, its name or a function',
    (value) => isDevice(value) || typeof value === 'function',
  ],
  dtype: [
    'a dtype or a function',
    (value) => typeof value === 'function' || Boolean(checkDType('dtype', value)),
  ],
  format: [
    `one or more of ${FORMAT_NAMES.join(', ')}`,
    (value) => [value].flat().every((name) => FORMAT_NAMES.some((known) => known === name)),
  ],
  maxBytes: ['a number of bytes', (value) => typeof value === 'number' && value >= 0],
};

export const allowedBy = ({ format }: OpenOptions): FormatName[] => [format ?? FORMAT_NAMES].flat();

export const maxBytesOf = ({ maxBytes }: OpenOptions, fileBytes: number): number =>
  maxBytes ?? Math.max(2 ** 30, 64 * fileBytes);

export function checkMaxBytes(needed: number, maxBytes: number): void {
  if (needed > maxBytes) {
    throw invalid(`the tensors take ${needed} bytes; raise maxBytes from ${maxBytes} to allow it`);
  }
}

export function chooseTarget(name: string, stored: StoredTensor, options: OpenOptions): Target {
  const { device, dtype } = options;
  // Integers are indices or packed weights, and narrower floats mean nothing without their scales.
  const plain = dtype && isFloat(stored.dtype) && dtypeWidth(stored.dtype) >= 2 ? dtype : undefined;
  return {
    device: (typeof device === 'function' ? device(name, stored.description) : device) ?? 'cpu',
    dtype: checkTargetDType(
      name,
      stored,
      typeof dtype === 'function' ? dtype(name, stored.description) : plain,
    ),
  };
}

export function checkTargetDType(name: string, stored: StoredTensor, wish: unknown): DType {
  const dtype = checkDType('dtype', wish ?? stored.dtype);
  const { quantization } = stored.description;
  if (quantization && dtype !== stored.dtype) {
    const problem = `tensor ${quote(name)} is ${quantization} blocks, which a cast to ${dtype}`;
    throw unsupported(`${problem} would not dequantize; leave it as uint8`);
  }
  return dtype;
}
