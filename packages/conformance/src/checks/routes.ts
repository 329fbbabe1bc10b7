// Flat copies along every route.
import { DTYPES } from '@tensorferry/core';
import { type Check, ensureEqual, skipUnless } from '../check.js';
import { checkCopy } from '../copy-case.js';
import { DOWNLOAD, ROUTES, type Route, UPLOAD, WITHIN } from '../places.js';
import { MiB } from '../rig.js';
import { rows, run } from '../view.js';

/** Lengths in bytes, each with the shifts of its destination and its source. */
const SMALL = [
  [16, 0, 0],
  [0, 0, 0],
  [1, 0, 0],
  [1, 3, 2],
  [2, 1, 1],
  [7, 2, 5],
  [255, 1, 0],
  [4096, 0, 16],
  [4099, 0, 3],
  [70_001, 4, 8],
];
const SEVERAL_CHUNKS = [2 * MiB + 5, 1, 3];
/** More than the ring's 8 slots of 8 MiB, so that a slot is used again within one copy. */
const PAST_THE_RING = 65 * MiB + 3;

const small = ({ name, contract, ends }: Route): Check => ({
  name: `routes: ${name}`,
  contract,
  async run(rig) {
    for (const [length, dstShift, srcShift] of [...SMALL, SEVERAL_CHUNKS]) {
      const [dst, src] = [run('uint8', length, dstShift), run('uint8', length, srcShift)];
      for (const mode of rig.modes) await checkCopy(rig, { ends: ends(rig), dst, src, mode });
    }
  },
});

const large = ({ name, contract, ends }: Route, index: number): Check => ({
  name: `routes: ${name}, 65 MiB`,
  contract,
  async run(rig) {
    const { effort, seed } = rig.settings;
    skipUnless(effort !== 'quick', 'quick effort leaves out large copies');
    const inTurn = rig.modes[(index + seed) % rig.modes.length];
    const view = run('uint8', PAST_THE_RING);
    for (const mode of effort === 'thorough' ? rig.modes : [inTurn]) {
      await checkCopy(rig, { ends: ends(rig), dst: view, src: view, mode });
    }
  },
});

export const ROUTE_CHECKS: readonly Check[] = [
  ...ROUTES.map(small),
  ...ROUTES.map(large),
  {
    name: 'routes: every dtype',
    contract: 'A copy within one dtype keeps every bit',
    async run(rig) {
      for (const dtype of DTYPES) {
        for (const { ends } of [UPLOAD, DOWNLOAD, WITHIN]) {
          const [dst, src] = [run(dtype, 333, 1), run(dtype, 333)];
          await checkCopy(rig, { ends: ends(rig), dst, src, mode: rig.mode });
        }
      }
    },
  },
  {
    name: 'routes: tensors with no elements',
    contract: 'An empty tensor keeps its device and shape, and copying it writes nothing',
    run: (rig) =>
      rig.inEachMode(async (mode) => {
        for (const { ends } of [UPLOAD, DOWNLOAD, WITHIN]) {
          const [dst, src] = [rows('float16', 3, 0), rows('float32', 3, 0)];
          await checkCopy(rig, { ends: ends(rig), dst, src, mode });
        }
        const none = await mode.to(rig.blank(0).view([0, 5]), { dtype: 'float32' });
        await mode.fill(none, 1);
        ensureEqual('its device', none.device, rig.device);
        ensureEqual('its shape', [...none.shape], [0, 5]);
        ensureEqual('the length of its bytes', (await mode.read(none)).length, 0);
      }),
  },
];
