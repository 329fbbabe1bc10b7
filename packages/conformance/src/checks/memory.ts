// Running out of memory, and giving it back.
import {
  type Device,
  emptyCache,
  fromBuffer,
  memoryStats,
  scope,
  setMemoryLimit,
} from '@tensorferry/core';
import { type Check, ensure, ensureEqual, ensureRefused, Skip, skipUnless } from '../check.js';
import { ensureBytes } from '../elements.js';
import { MiB, type Rig } from '../rig.js';

/** A pebibyte: more than any device has, or any process can map. */
export const TOO_MANY_BYTES = 2 ** 50;
const PROBE_BYTES = 32 * MiB;
/** Other processes change the free memory too, so a fault must show every time. */
const TRIES = 5;

const OUT_OF_MEMORY = 'Allocator.allocate throws OUT_OF_MEMORY for lack of room, and recovers';

export const MEMORY_CHECKS: readonly Check[] = [
  {
    name: 'memory: asking for more than the device has',
    contract: OUT_OF_MEMORY,
    run: (rig) => checkRefusals(rig, TOO_MANY_BYTES),
  },
  {
    name: 'memory: asking for more than the limit',
    contract: OUT_OF_MEMORY,
    async run(rig) {
      emptyCache();
      const { limit, reserved } = memoryStats(rig.device);
      const room = reserved + 128 * MiB;
      setMemoryLimit(rig.device, room);
      await checkRefusals(rig, room + MiB).finally(() => setMemoryLimit(rig.device, limit));
    },
  },
  {
    name: 'memory: emptying the cache',
    contract: 'Allocator.free takes back any segment that Allocator.allocate gave',
    async run(rig) {
      emptyCache();
      const before = rig.devices.map((device) => memoryStats(device).reserved);
      await rig.inEachMode(async (mode) => {
        for (const device of rig.devices) {
          for (const nbytes of [1, MiB, 3 * MiB]) {
            await mode.to(fromBuffer(new Uint8Array(nbytes)), { device, copy: true });
          }
        }
      });
      emptyCache();
      for (const [index, device] of rig.devices.entries()) {
        const kept = memoryStats(device).reserved - before[index];
        ensure(kept <= 0, `${kept} bytes of ${device} could not be freed`);
      }
    },
  },
  {
    name: 'memory: an allocation takes memory from its own device',
    contract: 'Allocator.allocate takes from the device that is named, as memoryInfo shows',
    run: (rig) =>
      probe(rig, ({ taken }) => taken < PROBE_BYTES / 2 && `lowered its free bytes by ${taken}`),
  },
  {
    name: 'memory: freeing gives it back',
    contract: 'Allocator.free returns the segment to the device, as memoryInfo shows',
    run: (rig) =>
      probe(rig, ({ lost }) => lost > PROBE_BYTES / 2 && `and freeing them lost ${lost}`),
  },
  {
    name: 'memory: offsets past 4 GiB',
    contract: 'Offsets are exact up to 2^53, and are never cut to 32 bits',
    async run(rig) {
      skipUnless(rig.settings.effort === 'thorough', 'only thorough effort allocates 4 GiB');
      await scope(() => checkFarOffsets(rig)).finally(() => emptyCache(rig.device));
    },
  },
];

async function checkRefusals(rig: Rig, nbytes: number): Promise<void> {
  const bytes = rig.noise(100);
  const kept = await rig.upload(bytes);
  await rig.inEachMode(async (mode) => {
    const refused = (what: string, call: () => unknown) =>
      ensureRefused(`${what} of ${nbytes} bytes`, 'OUT_OF_MEMORY', call);
    await refused('a copy', () => mode.to(kept.narrow(0, 0, 1).expand([nbytes]), { copy: true }));
    await refused('a resize', () => mode.resize(kept, [nbytes]));
    ensureEqual('the shape after a refused resize', [...kept.shape], [bytes.length]);
    ensureBytes('a copy made next', await mode.read(await mode.to(kept, { copy: true })), bytes);
  });
}

/** Allocates and frees one segment on each device, until the free bytes move as they should. */
async function probe(rig: Rig, faultIn: (change: Change) => string | false): Promise<void> {
  for (const device of rig.devices) {
    let fault = faultIn(await cycle(rig, device));
    for (let tries = 1; fault && tries < TRIES; tries++) fault = faultIn(await cycle(rig, device));
    ensure(!fault, `allocating ${PROBE_BYTES} bytes on ${device} ${fault}`);
  }
}

interface Change {
  readonly taken: number;
  readonly lost: number;
}

async function cycle(rig: Rig, device: Device): Promise<Change> {
  emptyCache(device);
  const before = freeBytes(rig, device);
  const tensor = rig.blank(PROBE_BYTES, device);
  // Some drivers take the memory only when it is first written.
  await rig.mode.fill(tensor, 1);
  const taken = before - freeBytes(rig, device);
  tensor.dispose();
  emptyCache(device);
  return { taken, lost: before - freeBytes(rig, device) };
}

function freeBytes({ backend }: Rig, { index }: Device): number {
  skipUnless(backend?.allocator.memoryInfo, 'the backend has no Allocator.memoryInfo');
  const current = backend.guard.getDevice?.();
  backend.guard.setDevice?.(index);
  const { free, total } = backend.allocator.memoryInfo(index);
  if (current !== undefined) backend.guard.setDevice?.(current);
  ensure(free >= 0 && free <= total, `memoryInfo says that ${free} of ${total} bytes are free`);
  return free;
}

/** Each kind of call touches two places that are 2^32 bytes apart. */
async function checkFarOffsets(rig: Rig): Promise<void> {
  const { mode } = rig;
  const ends = allocateOrSkip(rig, 2 ** 32 + 64).asStrided([2, 4, 16], [2 ** 32, 16, 1]);
  const [near, far] = [ends.select(0, 0), ends.select(0, 1)];
  const bytes = rig.noise(128);
  await mode.copy(ends, fromBuffer(bytes, { shape: [2, 4, 16] }));
  await mode.fill(far.select(0, 0), 9);
  await mode.copy(far.select(0, 1), near.select(0, 2));
  await mode.copy(near.select(0, 3), far.select(0, 2).flip(0));
  bytes.fill(9, 64, 80).copyWithin(80, 32, 48).set(bytes.slice(96, 112).reverse(), 48);
  ensureBytes('the first 64 bytes', await mode.read(near), bytes.subarray(0, 64));
  ensureBytes('the 64 bytes at 2^32', await mode.read(far), bytes.subarray(64));
}

function allocateOrSkip(rig: Rig, nbytes: number) {
  try {
    return rig.blank(nbytes);
  } catch (thrown) {
    if (Object(thrown).code !== 'OUT_OF_MEMORY') throw thrown;
    throw new Skip(`${rig.device} has no room for a tensor of over 4 GiB`);
  }
}
