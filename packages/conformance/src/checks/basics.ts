// Starting, allocating, writing and reading: how all the other checks see the device.
import {
  type Device,
  empty,
  emptyCache,
  fromBuffer,
  scope,
  synchronizeAsync,
} from '@tensorferry/core';
import { type Check, ensure, ensureEqual, ensureRefused, skipUnless } from '../check.js';
import { ensureBytes } from '../elements.js';
import { ASYNC, type Mode } from '../mode.js';
import { DOWNLOAD, TO_PEER, UPLOAD, WITHIN } from '../places.js';
import { MiB, type Rig } from '../rig.js';

const BUFFER_BYTES = 4096;
/** Offsets and lengths, aligned and not. */
const PARTS = [
  [16, 16],
  [1, 1],
  [3, 6],
  [512, 1025],
  [4093, 3],
];

export const BASIC_CHECKS: readonly Check[] = [
  {
    name: 'basics: the backend starts',
    contract: 'Guard.deviceCount gives a steady count, or throws with a cure; prepare settles',
    essential: true,
    async run({ backend, devices }) {
      const count = backend?.guard.deviceCount();
      await backend?.prepare?.();
      ensureEqual('the second device count', backend?.guard.deviceCount(), count);
      for (const device of devices) {
        await backend?.prepare?.(device.index);
        ensureEqual("a new tensor's device", empty([1], { device }).device, device);
      }
    },
  },
  {
    name: 'basics: bytes that are written are read back',
    contract: 'CopyEngine.read gives what CopyEngine.write stored, once its event is waited for',
    essential: true,
    async run(rig) {
      for (const nbytes of [16, 1, 2, 3, 5, 511, 512, 513, 65_537]) {
        // Each then starts a segment, so that a fault in offsets is left for the checks that name it.
        emptyCache(rig.device);
        await scope(async () => {
          const bytes = rig.noise(nbytes);
          ensureBytes('what was read back', await rig.mode.read(await rig.upload(bytes)), bytes);
        });
      }
    },
  },
  {
    name: 'basics: an async read ends when its bytes are there',
    contract:
      'Streams.query, Streams.whenDone and CopyEngine.readAsync report done work, and no other',
    essential: true,
    async run(rig) {
      const bytes = rig.noise(BUFFER_BYTES);
      ensureBytes('what was read back', await ASYNC.read(await rig.upload(bytes)), bytes);
    },
  },
  {
    name: 'basics: waiting for an event ends',
    contract: 'Streams.whenDone settles once the recorded work is done',
    // Core polls first, so short work would never show this.
    async run({ backend, device }) {
      skipUnless(backend?.guard.streams, 'the backend has no Guard.streams');
      const [{ guard }, { index }] = [backend, device];
      const { streams } = backend.guard;
      const onDevice = <T>(call: () => T): T => {
        const previous = guard.getDevice?.() ?? index;
        guard.setDevice?.(index);
        try {
          return call();
        } finally {
          guard.setDevice?.(previous);
        }
      };
      const stream = empty([1], { device }).withSegment('read', (loan) => loan.stream);
      const event = onDevice(() => streams.createEvent(index, false));
      onDevice(() => streams.record(event, stream));
      await onDevice(() => streams.whenDone(event));
      onDevice(() => streams.destroyEvent(event));
    },
  },
  {
    name: 'basics: reading a part',
    contract: DOWNLOAD.contract,
    essential: true,
    async run(rig) {
      const bytes = rig.noise(BUFFER_BYTES);
      const whole = await rig.upload(bytes);
      for (const [offset, length] of PARTS) {
        const part = await rig.mode.read(whole.narrow(0, offset, length));
        ensureBytes(`the part at offset ${offset}`, part, bytes.subarray(offset, offset + length));
      }
    },
  },
  {
    name: 'basics: writing a part',
    contract: UPLOAD.contract,
    essential: true,
    async run(rig) {
      const bytes = rig.noise(BUFFER_BYTES);
      const whole = await rig.upload(bytes);
      for (const [offset, length] of PARTS) {
        const part = rig.noise(length);
        await rig.mode.copy(whole.narrow(0, offset, length), fromBuffer(part));
        bytes.set(part, offset);
        const what = `after a write of ${length} bytes at offset ${offset}, the buffer`;
        ensureBytes(what, await rig.mode.read(whole), bytes);
      }
    },
  },
  {
    name: 'basics: allocations are separate',
    contract: 'Allocator.allocate gives nbytes that no other segment of any device shares',
    essential: true,
    run: (rig) => rig.inEachMode((mode) => fillSeveralSegments(rig, mode)),
  },
  {
    name: 'basics: copying a part',
    contract: WITHIN.contract,
    essential: true,
    run: (rig) => copyParts(rig, rig.device),
  },
  {
    name: 'basics: copying a part to another device',
    contract: TO_PEER.contract,
    run: async (rig) => copyParts(rig, rig.secondDevice()),
  },
  {
    name: 'basics: a blocking read is refused where there is none',
    contract:
      'With only CopyEngine.readAsync, a blocking read throws UNSUPPORTED and harms nothing',
    async run(rig) {
      skipUnless(rig.mode === ASYNC, 'the backend has a blocking read');
      const bytes = rig.noise(16);
      const tensor = await rig.upload(bytes);
      await ensureRefused('toBytes()', 'UNSUPPORTED', () => tensor.toBytes());
      ensureBytes('the async read after it', await ASYNC.read(tensor), bytes);
    },
  },
  {
    name: 'basics: the backend describes itself',
    contract: 'Backend.describe gives one line for each device, and notes as text',
    async run({ backend }) {
      skipUnless(backend?.describe, 'the backend has no describe');
      const { devices, notes } = backend.describe();
      ensureEqual('the number of lines', devices.length, backend.guard.deviceCount());
      for (const line of [...devices, ...notes]) {
        ensure(typeof line === 'string' && line !== '', 'a line is empty or is not text');
      }
    },
  },
];

/** The host waits between the steps, so that a fault in waits between streams cannot show here. */
async function copyParts(rig: Rig, to: Device): Promise<void> {
  const [from, bytes] = [rig.noise(BUFFER_BYTES), rig.noise(BUFFER_BYTES)];
  const [src, dst] = [await rig.upload(from), await rig.upload(bytes, to)];
  const settle = () => Promise.all(rig.devices.map(synchronizeAsync));
  for (const [offset, length] of PARTS) {
    const start = BUFFER_BYTES - offset - length;
    await settle();
    await rig.mode.copy(dst.narrow(0, offset, length), src.narrow(0, start, length));
    await settle();
    bytes.set(from.subarray(start, start + length), offset);
    const what = `after a copy of ${length} bytes from offset ${start} to ${offset}, the buffer`;
    ensureBytes(what, await rig.mode.read(dst), bytes);
  }
}

/** Core cuts small tensors from segments of 2 MiB, so these fill several to their last byte. */
async function fillSeveralSegments(rig: Rig, mode: Mode): Promise<void> {
  const held = [];
  for (const device of rig.devices) {
    for (let count = 0; count < 4; count++) {
      const bytes = rig.noise(MiB);
      held.push({ bytes, tensor: await mode.to(fromBuffer(bytes), { device, copy: true }) });
    }
  }
  for (const [index, { bytes, tensor }] of held.entries()) {
    const what = `tensor ${index} of ${held.length}, on ${tensor.device}`;
    ensureBytes(what, await mode.read(tensor), bytes);
  }
}
