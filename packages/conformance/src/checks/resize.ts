import type { Device } from '@tensorferry/core';
import { type Check, during, ensureEqual } from '../check.js';
import { ensureBytes } from '../elements.js';
import { BLOCKING, type Mode } from '../mode.js';
import { MiB, type Rig } from '../rig.js';
import { underEachCurrentDevice } from './guards.js';

const CONTRACT = 'A resize keeps the device and the common prefix, and zeroes new bytes';

/** Sizes before and after. The last ones move the bytes to another block. */
const RESIZES = [
  [24, 0],
  [24, 10],
  [24, 100],
  [0, 0],
  [0, 10],
  [509, 1030],
  [5001, 7],
  [MiB - 1, MiB + 2],
];

export const RESIZE_CHECKS: readonly Check[] = [
  {
    name: 'resize: on each device, whichever is current',
    contract: CONTRACT,
    run: (rig) =>
      underEachCurrentDevice(rig, async (device, _current, mode) => {
        for (const [before, after] of RESIZES) {
          await during(
            () => `in a resize from ${before} bytes to ${after}`,
            () => checkResize(rig, device, mode, before, after),
          );
        }
      }),
  },
  {
    name: 'resize: appending',
    contract: CONTRACT,
    run: (rig) =>
      rig.inEachMode(async (mode) => {
        const [appends, step] = [60, 101];
        const expected = new Uint8Array(appends * step);
        const tensor = rig.blank(0);
        for (let index = 0; index < appends; index++) {
          await mode.resize(tensor, [(index + 1) * step]);
          await mode.fill(tensor.narrow(0, index * step, 50), index + 1);
          expected.fill(index + 1, index * step, index * step + 50);
        }
        ensureBytes('the tensor', await mode.read(tensor), expected);
      }),
  },
];

async function checkResize(rig: Rig, device: Device, mode: Mode, before: number, after: number) {
  const bytes = rig.noise(before);
  const tensor = await rig.upload(bytes, device);
  // Only a storage shrinks, and only by a blocking call.
  if (mode === BLOCKING) tensor.storage.resize(after);
  await mode.resize(tensor, [after]);
  ensureEqual("the storage's device", tensor.storage.device, device);
  const size = mode === BLOCKING ? after : Math.max(before, after);
  ensureEqual("the storage's size", tensor.storage.nbytes, size);
  const expected = new Uint8Array(after);
  expected.set(bytes.subarray(0, after));
  ensureBytes('the tensor', await mode.read(tensor), expected);
}
