// Short ways to use a backend at the level of its contract.
import { cpuBackend } from '@tensorferry/backend-cpu';

export const { memory: hostMemory } = cpuBackend.createHost();

export function hostSpan(nbytes) {
  const { address } = hostMemory.allocate(nbytes);
  return { address, nbytes, bytes: () => hostMemory.view(address, nbytes) };
}

export function hostCopyOf(array) {
  const span = hostSpan(array.byteLength);
  span.bytes().set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
  return span;
}

export const pattern = (nbytes, seed = 1) =>
  Uint8Array.from({ length: nbytes }, (_, i) => (i * 31 + (i >> 8) + seed) % 251);

export const at = (place, offset) => ({ ...place, offset });

/** From a row-major uint8 matrix to its float32 transpose. */
export const transposingCast = (rows, columns) => ({
  shape: [columns, rows],
  dstStrides: [rows, 1],
  srcStrides: [1, columns],
  dstDType: 'float32',
  srcDType: 'uint8',
  dstWidth: 4,
  srcWidth: 1,
  count: rows * columns,
});

/** One device, with a stream of its own. */
export function rig(backend, device = 0) {
  const { allocator, copyEngine, guard } = backend;
  const stream = guard.streams.createStream(device);
  const allocate = (nbytes) => {
    const segment = allocator.allocate(device, Math.ceil(nbytes / 512) * 512);
    return { device, segment, offset: 0 };
  };
  return {
    stream,
    allocate,
    upload(array) {
      const place = allocate(array.byteLength);
      copyEngine.write(place, hostCopyOf(array), stream);
      return place;
    },
    download(place, nbytes) {
      const span = hostSpan(nbytes);
      copyEngine.read(span, place, stream);
      guard.streams.synchronizeStream(stream);
      return span.bytes().slice();
    },
    mark(timing = false) {
      const event = guard.streams.createEvent(device, timing);
      guard.streams.record(event, stream);
      return event;
    },
  };
}

export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
  throw new Error('nothing was thrown');
}
