// Many small copies in one call, which core packs into few transfers and launches.
import { type DType, dtypeWidth, type Tensor } from '@tensorferry/core';
import { type Check, ensureEqual } from '../check.js';
import { modelCopy } from '../copy-case.js';
import { ensureBytes } from '../elements.js';
import type { Mode } from '../mode.js';
import { hold, type Place, type Route, TENSOR_ROUTES } from '../places.js';
import type { ViewPair } from '../random-views.js';
import type { Rig } from '../rig.js';
import { bufferBytes, countOf, guarded, type View, viewIn } from '../view.js';

const CONTRACT = 'CopyEngine.copyMany moves every row of every copy and no gap, or declines';

/** Casts between integers, whose every bit is specified. */
const DTYPES: readonly DType[] = ['uint8', 'uint8', 'int16', 'int32', 'int64'];

/** Mostly runs and rows of one dtype, with a cast or a transpose now and then. */
function randomPair(rig: Rig): ViewPair {
  const [kind, which, tall, wide, ...paddings] = rig.noise(8);
  const from = DTYPES[which % DTYPES.length];
  const to = kind % 16 === 0 ? 'int16' : from;
  const shape = [kind % 2 === 0 ? 1 : 1 + (tall % 9), 1 + wide];
  const padded = (dtype: DType, at: number) =>
    guarded(dtype, shape, [shape[1] + (paddings[at] % 4), 1], paddings[at + 1] % 17);
  const turned = guarded(from, shape, [1, shape[0]]);
  return { dst: padded(to, 0), src: kind % 16 === 1 ? turned : padded(from, 2) };
}

/** Lays views end to end in one buffer, each with its guard bytes. */
function inOneBuffer(views: readonly View[]): { views: View[]; nbytes: number } {
  let nbytes = 0;
  const placed = views.map((view) => {
    const offset = view.offset + nbytes / dtypeWidth(view.dtype);
    nbytes += bufferBytes(view);
    return { ...view, offset };
  });
  return { views: placed, nbytes };
}

async function checkCopyAll(rig: Rig, mode: Mode, ends: readonly Place[], count: number) {
  const pairs = Array.from({ length: count }, () => randomPair(rig));
  const [to, from] = (['dst', 'src'] as const).map((side) =>
    inOneBuffer(pairs.map((pair) => pair[side])),
  );
  const before = { dst: rig.noise(to.nbytes), src: rig.noise(from.nbytes) };
  const [dstPlace, srcPlace] = ends as Exclude<Place, 'file'>[];
  const [target, source] = [
    await hold(rig, dstPlace, before.dst),
    await hold(rig, srcPlace, before.src),
  ];
  await mode.copyAll(
    to.views.map((dst, at) => [viewIn(target, dst), viewIn(source, from.views[at])]),
  );
  const expected = new Uint8Array(before.dst);
  for (const [at, dst] of to.views.entries()) modelCopy(dst, from.views[at], before, expected);
  ensureBytes(`after ${count} copies, the destination's buffer`, await mode.read(target), expected);
}

const copyAllAlong = ({ name, ends }: Route): Check => ({
  name: `batches: copyAll, ${name}`,
  contract: CONTRACT,
  run: (rig) =>
    rig.inEachMode(async (mode) => {
      // The second is more than one bundle, or one launch, holds.
      for (const count of [3, 300]) await checkCopyAll(rig, mode, ends(rig), count);
    }),
});

/** Matrices of random bytes, each in a tensor of its own. */
async function matrices(rig: Rig, place: Exclude<Place, 'file'>, shapes: readonly number[][]) {
  const contents = shapes.map((shape) => rig.noise(countOf(shape)));
  const tensors: Tensor[] = [];
  for (const [at, bytes] of contents.entries()) {
    tensors.push((await hold(rig, place, bytes)).view(shapes[at]));
  }
  return { contents, tensors };
}

export const BATCH_CHECKS: readonly Check[] = [
  ...TENSOR_ROUTES.map(copyAllAlong),
  {
    name: 'batches: moveAll there and back',
    contract: CONTRACT,
    run: (rig) =>
      rig.inEachMode(async (mode) => {
        const shapes = [...rig.noise(120)].map((size) => [size % 5, size]);
        const { contents, tensors } = await matrices(rig, 'pageable', shapes);
        const moved = await mode.moveAll(tensors, { device: rig.device });
        const back = await mode.moveAll(moved, { device: 'cpu', copy: true });
        for (const [at, bytes] of contents.entries()) {
          ensureEqual(`the device of tensor ${at}`, moved[at].device, rig.device);
          ensureBytes(`tensor ${at} on the device`, await mode.read(moved[at]), bytes);
          ensureBytes(`tensor ${at} back on the host`, back[at].toBytes(), bytes);
        }
      }),
  },
  {
    name: 'batches: cat and stack',
    contract: CONTRACT,
    run: (rig) =>
      rig.inEachMode(async (mode) => {
        const [count, height, width] = [40, 5, 19];
        const options = { device: rig.device };
        for (const place of ['pageable', rig.device] as const) {
          const { contents, tensors } = await matrices(
            rig,
            place,
            Array(count).fill([height, width]),
          );
          const sideBySide = Array.from({ length: height }, (_, row) =>
            contents.map((bytes) => bytes.subarray(row * width, (row + 1) * width)),
          );
          for (const [dim, parts] of [contents, sideBySide.flat()].entries()) {
            for (const way of ['cat', 'stack'] as const) {
              const joined = await mode.read(await mode[way](tensors, dim, options));
              ensureBytes(`${way} from ${place} along ${dim}`, joined, Buffer.concat(parts));
            }
          }
        }
      }),
  },
];
