import { simBackend } from '@tensorferry/backend-sim';

export const SEGMENT_BYTES = 2 ** 21;

export function widthOf(dtype) {
  return dtype === 'bool' ? 1 : Number(dtype.match(/\d+/)[0]) / 8;
}

export function planOf(shape, dstStrides, srcStrides, dstDType = 'uint8', srcDType = dstDType) {
  const count = shape.reduce((a, b) => a * b, 1);
  const widths = { dstWidth: widthOf(dstDType), srcWidth: widthOf(srcDType) };
  return { shape, dstStrides, srcStrides, dstDType, srcDType, count, ...widths };
}

let nextAddress = 4096;

/** A host span over new bytes, given as a length or as their values. */
export function host(contents) {
  const data = new Uint8Array(contents);
  nextAddress += data.length;
  return { address: nextAddress - data.length, nbytes: data.length, bytes: () => data, data };
}

/** A backend with two streams and a segment on device 0, and one of each on device 1. */
export function rig(options = {}) {
  const sim = simBackend(options);
  const { allocator, copyEngine: engine, guard } = sim;
  const { streams } = guard;
  const on = (device, act) => {
    guard.setDevice?.(device);
    try {
      return act();
    } finally {
      guard.setDevice?.(0);
    }
  };
  const [a, b, remote] = [0, 0, 1].map((device) => on(device, () => streams?.createStream(device)));
  const segments = [0, 1].map((device) =>
    on(device, () => allocator.allocate(device, SEGMENT_BYTES)),
  );
  const at = (offset, device = 0) => ({ device, segment: segments[device], offset });
  const recorded = (stream, timing = false) =>
    on(stream.device, () => {
      const event = streams.createEvent(stream.device, timing);
      streams.record(event, stream);
      return event;
    });
  const download = (place, nbytes, stream = a) =>
    on(place.device, () => {
      const span = host(nbytes);
      engine.read(span, place, stream);
      streams?.synchronizeStream(stream);
      return [...span.data];
    });
  const fill = (offset, nbytes, stream, value = 1) =>
    engine.fill(at(offset), Uint8Array.of(value), nbytes, stream);
  const kinds = () => sim.hazards().map(({ kind }) => kind);
  const helpers = { on, at, recorded, download, fill, kinds };
  return { sim, allocator, engine, guard, streams, a, b, remote, segments, ...helpers };
}
