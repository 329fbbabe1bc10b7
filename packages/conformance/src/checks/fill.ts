import { DTYPES, type DType, dtypeWidth, fromBuffer, scope, zeros } from '@tensorferry/core';
import { type Check, during, skipUnless } from '../check.js';
import { modelCopy } from '../copy-case.js';
import { castsFrom, ensureBytes } from '../elements.js';
import { BLOCKING, type Mode } from '../mode.js';
import { forRandom, SMALL_VIEWS } from '../random-views.js';
import type { Rig } from '../rig.js';
import { bufferBytes, run, showView, type View, viewIn } from '../view.js';

const CONTRACT = 'CopyEngine.fill repeats the whole pattern over exactly nbytes, or declines';

/** The dtypes whose elements have values. The others can only be zeroed. */
const FILLABLE = DTYPES.filter((dtype) => castsFrom(dtype).length > 0);

/** Lengths in elements, each with a shift. */
const RUNS = [
  [4, 0],
  [1, 1],
  [7, 3],
  [64, 0],
  [1031, 1],
];

export const FILL_CHECKS: readonly Check[] = [
  {
    name: 'fill: runs of every dtype',
    contract: CONTRACT,
    async run(rig) {
      for (const dtype of FILLABLE) {
        for (const [length, shift] of RUNS) {
          for (const mode of rig.modes) await checkFill(rig, run(dtype, length, shift), mode);
        }
      }
    },
  },
  {
    name: 'fill: long runs',
    contract: CONTRACT,
    async run(rig) {
      for (const dtype of ['uint8', 'float16', 'float32', 'int64', 'complex128'] as const) {
        await checkFill(rig, run(dtype, 2 ** 20 / dtypeWidth(dtype) + 3, 1), rig.mode);
      }
    },
  },
  {
    name: 'fill: zeros in memory that was used before',
    contract: CONTRACT,
    async run(rig) {
      skipUnless(rig.mode === BLOCKING, 'zeros() blocks, and the backend has no CopyEngine.read');
      for (const dtype of DTYPES) {
        const nbytes = 99 * dtypeWidth(dtype);
        (await rig.upload(rig.noise(nbytes))).dispose();
        const cleared = zeros([99], { dtype, device: rig.device });
        ensureBytes(`zeros of ${dtype}`, await rig.mode.read(cleared), new Uint8Array(nbytes));
      }
    },
  },
  {
    name: 'fill: random views',
    contract: 'CopyEngine.fill, or a strided copy that broadcasts, writes each element and no gap',
    run(rig) {
      const views = SMALL_VIEWS.map(({ dst }) => dst).filter((v) => FILLABLE.includes(v.dtype));
      return forRandom(rig, 40, views, (view, mode) => checkFill(rig, view, mode));
    },
  },
];

/** Random bytes that survive being read as a value: no NaN, and no bool but 1. */
const patternFor = (rig: Rig, dtype: DType): Uint8Array =>
  rig.noise(dtypeWidth(dtype)).map((byte) => (dtype === 'bool' ? 1 : byte & 0xbf));

function checkFill(rig: Rig, view: View, mode: Mode): Promise<void> {
  const pattern = patternFor(rig, view.dtype);
  const before = rig.noise(bufferBytes(view));
  const repeated = { ...view, strides: view.strides.map(() => 0), offset: 0 };
  const fill = async () => {
    const buffer = await rig.upload(before);
    await mode.fill(viewIn(buffer, view), fromBuffer(pattern, { dtype: view.dtype }).item());
    const expected = modelCopy(view, repeated, { dst: before, src: pattern });
    ensureBytes('the buffer', await mode.read(buffer), expected);
  };
  return during(
    () => `in this ${mode.name} fill: ${showView(view)}`,
    () => scope(fill),
  );
}
