// Sound backends with one fault each, and what the suite must say about it.
import { referenceCopy, simBackend } from '@tensorferry/backend-sim';
import { ramBackend } from '../../../examples/plugin/index.js';

/** The simulator runs work late, so it shows faults in waiting. */
const queued = (type) => simBackend({ type, without: ['planStrided'] });

/** The example plugin, with strided copies that faults can be put into. */
function strided(type) {
  const backend = ramBackend(type);
  backend.copyEngine.planStrided = (_device, plan) => (dst, src) =>
    referenceCopy(plan, dst.segment, dst.offset, src.segment, src.offset);
  return backend;
}

/** Replaces a method, such as 'copyEngine.copy', by one that is given the sound method first. */
const withFault = (base, path, fault) => (type) => {
  const backend = base(type);
  const names = path.split('.');
  const name = names.pop();
  const part = names.reduce((object, key) => object[key], backend);
  const sound = part[name];
  part[name] = (...args) => fault.call(backend, sound, ...args);
  return backend;
};

/** Runs another plan than the one that was asked for. */
const withPlan = (change) =>
  withFault(strided, 'copyEngine.planStrided', (sound, device, plan) =>
    sound(device, { ...plan, ...change(plan) }),
  );

/** Does one dense cast by `convert`, which is given a DataView at each element. */
const withCast = (from, to, convert) =>
  withFault(strided, 'copyEngine.planStrided', (sound, device, plan) => {
    const dense = `${plan.dstStrides}` === '1' && `${plan.srcStrides}` === '1';
    if (!dense || plan.srcDType !== from || plan.dstDType !== to) return sound(device, plan);
    const at = ({ segment, offset }, skip) => new DataView(segment.buffer, offset + skip);
    return (dst, src) => {
      for (let i = 0; i < plan.count; i++) {
        convert(at(dst, i * plan.dstWidth), at(src, i * plan.srcWidth));
      }
    };
  });

/** Does scaled copies between float32 by `compute`, which is given an element and its pair. */
const withArithmetic = (compute) =>
  withFault(ramBackend, 'copyEngine.planScaled', (_none, _device, plan) => {
    if (plan.srcDType !== 'float32' || plan.dstDType !== 'float32') return undefined;
    const floats = ({ segment, offset }) => new Float32Array(segment.buffer, offset, plan.count);
    return (dst, src, pairs) => {
      const pairOf = (i) => 2 * Math.floor(i / plan.shape.at(-1));
      floats(dst).set(
        floats(src).map((x, i) => compute(x, pairs[pairOf(i)], pairs[pairOf(i) + 1])),
      );
    };
  });

const atStart = (place) => ({ ...place, offset: 0 });
const nothing = () => {};

/** Each has the first check that must fail, and patterns for its contract and its reason. */
export const BROKEN_BACKENDS = [
  {
    fault: 'crashes as it starts',
    create: withFault(ramBackend, 'guard.deviceCount', () => undefined.devices),
    caught: ['basics: the backend starts', /deviceCount/, /^TypeError/],
  },
  {
    fault: 'counts its devices in a string',
    create: withFault(ramBackend, 'guard.deviceCount', () => '2'),
    caught: ['basics: the backend starts', /deviceCount/, /deviceCount returned '2'/],
  },
  {
    fault: 'writes one byte too few',
    create: withFault(ramBackend, 'copyEngine.write', (write, dst, src) =>
      write(dst, { nbytes: src.nbytes - 1, bytes: () => src.bytes().subarray(0, -1) }),
    ),
    caught: ['basics: bytes that are written are read back', /write/, /byte 15 of 16 is/],
  },
  {
    fault: 'ignores the offset of a read',
    create: withFault(ramBackend, 'copyEngine.read', (read, dst, src) => read(dst, atStart(src))),
    caught: ['basics: reading a part', /^CopyEngine.read/, /part at offset 16/],
  },
  {
    fault: 'ignores the offset of a write',
    create: withFault(ramBackend, 'copyEngine.write', (write, dst, src) =>
      write(atStart(dst), src),
    ),
    caught: ['basics: writing a part', /^CopyEngine.write/, /offset 16, the buffer: byte 0 /],
  },
  {
    fault: 'gives out the same memory twice',
    create: withFault(ramBackend, 'allocator.allocate', function (allocate, device, nbytes) {
      this.only ??= allocate(device, 2 ** 26);
      return this.only.subarray(0, nbytes);
    }),
    caught: ['basics: allocations are separate', /^Allocator.allocate/, /tensor 0 of 8/],
  },
  {
    fault: 'copies one byte too many',
    create: withFault(ramBackend, 'copyEngine.copy', (copy, dst, src, n) => copy(dst, src, n + 1)),
    caught: ['basics: copying a part', /^CopyEngine.copy /, /16 bytes .* to 16, .* byte 32 /],
  },
  {
    fault: 'copies between devices in the wrong direction',
    create: withFault(ramBackend, 'copyEngine.copyPeer', function (_none, dst, src, nbytes) {
      this.copyEngine.copy(src, dst, nbytes);
    }),
    caught: ['basics: copying a part to another device', /copyPeer/, /byte 16 /],
  },
  {
    fault: 'does not wait on the host',
    create: withFault(queued, 'guard.streams.synchronizeEvent', nothing),
    caught: ['basics: bytes that are written are read back', /event is waited for/, /byte 0 /],
  },
  {
    fault: 'resolves whenDone at once',
    create: withFault(queued, 'guard.streams.whenDone', async () => {}),
    caught: ['basics: an async read ends when its bytes are there', /whenDone/, /byte 0 /],
  },
  {
    fault: 'never settles whenDone',
    create: withFault(queued, 'guard.streams.whenDone', () => new Promise(nothing)),
    options: { only: 'waiting for an event ends', timeout: 200 },
    caught: ['basics: waiting for an event ends', /whenDone/, /not settled/],
  },
  {
    fault: 'ignores event waits',
    create: withFault(queued, 'guard.streams.wait', nothing),
    caught: ['streams: read after write', /^Streams.wait/, /what the later call read/],
  },
  {
    fault: "ignores waits for another device's events",
    create: withFault(queued, 'guard.streams.wait', (wait, stream, event) => {
      if (stream.device === event.device) wait(stream, event);
    }),
    caught: [/^streams: .*, across devices/, /^Streams.wait.*any device/, /idle one on \w+:1/],
  },
  {
    fault: 'says that every event is done',
    create: withFault(queued, 'guard.streams.query', () => true),
    caught: ['basics: an async read ends when its bytes are there', /^Streams.query/, /byte 0 /],
  },
  {
    fault: 'does not drain a stream',
    create: withFault(queued, 'guard.streams.synchronizeStream', nothing),
    caught: ['streams: waiting for a device', /synchronizeStream/, /byte/],
  },
  {
    fault: 'times backwards',
    create: withFault(queued, 'guard.streams.elapsed', (elapsed, a, b) => -elapsed(a, b)),
    caught: ['streams: timing', /^Streams.elapsed/, /took -/],
  },
  {
    fault: 'copies at most 16 MiB',
    create: withFault(ramBackend, 'copyEngine.copy', (copy, dst, src, nbytes) =>
      copy(dst, src, Math.min(nbytes, 2 ** 24)),
    ),
    options: { effort: 'normal', only: 'routes: within' },
    caught: ['routes: within a device, 65 MiB', /^CopyEngine.copy /, /element \[16777216\]/],
  },
  {
    fault: 'fills with the first byte of the pattern',
    create: withFault(ramBackend, 'copyEngine.fill', (fill, dst, pattern, nbytes) =>
      fill(dst, pattern.subarray(0, 1), nbytes),
    ),
    caught: ['fill: runs of every dtype', /^CopyEngine.fill/, /fill: int16/],
  },
  {
    fault: 'fills whole words',
    create: withFault(ramBackend, 'copyEngine.fill', (fill, dst, pattern, nbytes) =>
      fill(dst, pattern, Math.ceil(nbytes / 4) * 4),
    ),
    caught: ['fill: runs of every dtype', /^CopyEngine.fill/, /byte 258 .*\n.*shape \[1\]/],
  },
  {
    fault: 'truncates to bfloat16',
    create: withCast('float32', 'bfloat16', (dst, src) => dst.setUint16(0, src.getUint16(2))),
    caught: ['casts: the vectors from float32', /casts by the rules/, /to \S+ bfloat16/],
  },
  {
    fault: 'wraps floats that an integer cannot hold',
    create: withCast('float32', 'uint8', (dst, src) => dst.setUint8(0, src.getFloat32(0, true))),
    caught: ['casts: the vectors from float32', /casts by the rules/, /to \S+ uint8/],
  },
  {
    fault: 'rounds twice from int64',
    create: withCast('int64', 'float32', (dst, src) =>
      dst.setFloat32(0, Number(src.getBigInt64(0, true)), true),
    ),
    caught: ['casts: the vectors from int64', /casts by the rules/, /to \S+ float32/],
  },
  {
    fault: 'takes a bool for its byte',
    create: withPlan(({ srcDType, dstDType }) =>
      srcDType === 'bool' && dstDType === 'int32' ? { srcDType: 'uint8' } : {},
    ),
    caught: ['casts: any bool that is not zero is 1', /casts by the rules/, /not 0x00000001/],
  },
  {
    fault: 'drops the last, partial tile of a transpose',
    create: withPlan(({ shape }) =>
      shape.length === 2 && shape[0] > 64 ? { shape: [shape[0] & ~63, shape[1]] } : {},
    ),
    options: { only: 'layouts' },
    caught: [/^layouts: transposes/, /each element/, /element \[128, 0\]/],
  },
  {
    fault: 'ignores negative strides',
    create: withPlan(({ srcStrides }) => ({ srcStrides: srcStrides.map(Math.abs) })),
    options: { only: 'layouts' },
    caught: [/^layouts: transposes/, /each element/, /strides \[-96, 1\]/],
  },
  {
    fault: 'takes every destination for dense',
    create: withPlan(({ dstStrides }) => ({ dstStrides: dstStrides.with(-1, 1) })),
    options: { only: 'layouts' },
    caught: [/^layouts: random views/, /no gap/, /outside the destination.*\n.*\n.*shape \[2\]/],
  },
  {
    fault: 'moves floats as numbers, which changes NaNs',
    create: withFault(strided, 'copyEngine.planStrided', (sound, device, plan) => {
      if (plan.srcDType !== 'float16' || plan.dstDType !== 'float16') return sound(device, plan);
      return (dst, src) => {
        const wide = { segment: new Uint8Array(4 * dst.segment.length), offset: 4 * dst.offset };
        sound(device, { ...plan, dstDType: 'float64', dstWidth: 8 })(wide, src);
        const back = { srcDType: 'float64', srcWidth: 8, srcStrides: plan.dstStrides };
        sound(device, { ...plan, ...back })(dst, wide);
      };
    }),
    options: { only: 'layouts: a transpose' },
    caught: [/^layouts: a transpose/, /keeps every bit/, /is 0x7fff/],
  },
  {
    fault: 'rounds the product before it adds the bias',
    create: withArithmetic((x, scale, bias) => Math.fround(x * scale) + bias),
    options: { only: 'scaling' },
    caught: ['scaling: one rounding to float32', /fused/, /element \[0, \d+\]/],
  },
  {
    fault: 'scales in float64',
    create: withArithmetic((x, scale, bias) => x * scale + bias),
    options: { only: 'scaling' },
    caught: ['scaling: one rounding to float32', /fused/, /is 0x3f800002, not 0x3f800001/],
  },
  {
    fault: 'ignores the offset of its scales',
    create: withFault(queued, 'copyEngine.planScaled', (sound, device, plan) => {
      const first = (factors) => (factors.segment ? atStart(factors) : factors);
      return (dst, src, factors, stream) => sound(device, plan)(dst, src, first(factors), stream);
    }),
    options: { only: 'scaling: images' },
    caught: [/^scaling: images/, /its index/, /shape \[17, 32\]/],
  },
  {
    fault: 'forgets the pitch in a batch',
    create: withFault(queued, 'copyEngine.copyMany', (copyMany, device, copies, stream) =>
      copyMany(
        device,
        copies.map((copy) => ({ ...copy, srcPitch: copy.rowBytes })),
        stream,
      ),
    ),
    options: { only: 'batches' },
    caught: ['batches: copyAll, within a device', /copyMany/, /destination's buffer: byte /],
  },
  {
    fault: 'leaves the peer as the current device',
    create: withFault(queued, 'copyEngine.copyPeer', function (copyPeer, dst, ...rest) {
      copyPeer(dst, ...rest);
      this.guard.setDevice(dst.device);
    }),
    caught: ["guards: the driver's current device is restored", /getDevice/, /peer is 1, not 0/],
  },
  {
    fault: 'reports a lack of memory with no code',
    create: withFault(ramBackend, 'allocator.allocate', (_sound, _device, n) => Buffer.alloc(n)),
    options: { only: 'memory' },
    caught: [/^memory: asking for more than the device/, /OUT_OF_MEMORY/, /but threw/],
  },
  {
    fault: 'allocates on the wrong device',
    create: withFault(
      withFault(ramBackend, 'allocator.free', (free, _device, segment) => free(0, segment)),
      'allocator.allocate',
      (allocate, _device, nbytes) => allocate(0, nbytes),
    ),
    caught: [/^memory: an allocation takes/, /device that is named/, /:1 lowered .* by 0/],
  },
  {
    fault: 'refuses to free',
    create: withFault(ramBackend, 'allocator.free', () => undefined.free()),
    options: { only: 'memory: emptying' },
    caught: ['memory: emptying the cache', /^Allocator.free/, /could not be freed/],
  },
  {
    fault: 'leaks',
    create: withFault(ramBackend, 'allocator.free', nothing),
    caught: ['memory: freeing gives it back', /^Allocator.free/, /lost 33554432/],
  },
  {
    fault: 'cuts offsets to 32 bits',
    create: withFault(
      (type) => simBackend({ type, memory: 2 ** 33 }),
      'copyEngine.copy',
      (copy, dst, ...rest) => copy({ ...dst, offset: dst.offset >>> 0 }, ...rest),
    ),
    options: { effort: 'thorough', only: '4 GiB' },
    caught: ['memory: offsets past 4 GiB', /32 bits/, /first 64 bytes: byte 16 /],
  },
];
