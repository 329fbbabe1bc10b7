// Checked by the type checker, and never run.
import { type DType, empty, fromBuffer, type Tensor, tensor, zeros } from '@tensorferry/core';

const is = <D extends DType>(_: Tensor<D>) => {};
declare const maybe: 'int8' | undefined;
declare const either: 'int8' | 'cpu';
const floats = zeros([2], { device: 'auto' });

is<'float32'>(floats);
is<'int8'>(empty([2], { dtype: 'int8' }));
is<'int8' | 'float32'>(empty([2], { dtype: maybe }));
is<'uint8'>(fromBuffer(Buffer.alloc(1)));
is<'int64'>(tensor([[1n]]));
is<'int16'>(tensor([new Int16Array(1)]));
is<'float32'>(floats.to('cuda:1').to({ memoryFormat: 'contiguous' }).to(floats.device));
is<'bool'>(await floats.toAsync({ dtype: 'bool', signal: undefined }));
floats.toBytes() satisfies Uint8Array<ArrayBuffer>;
floats.toTypedArray() satisfies Float32Array<ArrayBuffer>;

// @ts-expect-error The default is float32, whatever is expected.
is<'int64'>(zeros([2]));
// @ts-expect-error The dtype may be left out.
is<'int8'>(empty([2], { dtype: maybe }));
// @ts-expect-error A move keeps the dtype.
is<'float16'>(floats.to({ device: 'cpu' }));
// @ts-expect-error The target may be a dtype.
is<'float32'>(floats.to(either));
// @ts-expect-error Bytes stay bytes.
is<'float32'>(fromBuffer(new Uint8Array(4)));

const bytes = fromBuffer(new Uint8Array(4));
is<'float32'>(bytes.to({ scale: 2 }));
is<'float32'>(await bytes.toAsync({ device: 'cpu', bias: [1, 2, 3, 4] }));
is<'float16'>(bytes.to({ dtype: 'float16', scale: floats }).to({ bias: new Float32Array(4) }));
// @ts-expect-error Scaled bytes are floats.
is<'uint8'>(bytes.to({ scale: 2 }));
