// NumPy's files, put together without the code under test.
import { crc32, deflateRawSync } from 'node:zlib';

export function npy(header: string, data: ArrayBufferView = Buffer.alloc(0), version = 1) {
  const length = Buffer.alloc(version === 1 ? 2 : 4);
  length.writeUInt16LE(header.length);
  const start = Buffer.from(`\x93NUMPY${String.fromCharCode(version, 0)}`, 'latin1');
  const body = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return Buffer.concat([start, length, Buffer.from(header), body]);
}

export const dict = (descr: string, shape: string, fortran = 'False') =>
  `{'descr': '${descr}', 'fortran_order': ${fortran}, 'shape': ${shape}, }\n`;

const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);

export function deflatedZip(members: Record<string, Buffer>) {
  const [body, directory] = [[], []];
  for (const [text, data] of Object.entries(members)) {
    const [name, packed] = [Buffer.from(text), deflateRawSync(data)];
    const fields = Buffer.concat([
      Buffer.from([20, 0, 0, 0, 8, 0]),
      words(0, crc32(data), packed.length, data.length, name.length),
    ]);
    const position = words(Buffer.concat(body).length);
    directory.push(Buffer.from('PK\x01\x02\x14\0'), fields, Buffer.alloc(10), position, name);
    body.push(Buffer.from('PK\x03\x04'), fields, name, packed);
  }
  const [front, back] = [body, directory].map((parts) => Buffer.concat(parts));
  const end = words(
    0x06054b50,
    0,
    Object.keys(members).length * 0x10001,
    back.length,
    front.length,
  );
  return Buffer.concat([front, back, end, Buffer.alloc(2)]);
}
