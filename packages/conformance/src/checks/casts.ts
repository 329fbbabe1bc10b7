import type { DType } from '@tensorferry/core';
import type { Check } from '../check.js';
import { type CopyCase, checkCopy } from '../copy-case.js';
import {
  COMPLEX_DTYPES,
  castsFrom,
  REAL_DTYPES,
  vectorInputs,
  vectorOutputs,
} from '../elements.js';
import { DOWNLOAD, UPLOAD, WITHIN } from '../places.js';
import type { Rig } from '../rig.js';
import { columns, guarded, rows, run } from '../view.js';

const CONTRACT = 'CopyEngine.planStrided casts by the rules, bit for bit, or declines';

/** Several times the longest vector, so that each value meets a fast loop as well as a tail. */
const [HEIGHT, WIDTH] = [32, 40];
const LENGTH = HEIGHT * WIDTH + 5;

/** A backend may have another loop for each of these, and a transfer casts at either end. */
async function checkCast(
  rig: Rig,
  to: DType,
  from: DType,
  vectors?: Pick<CopyCase, 'inputs' | 'outputs'>,
) {
  const dense = { dst: run(to, LENGTH), src: run(from, LENGTH) };
  const transposed = { dst: rows(to, HEIGHT, WIDTH), src: columns(from, HEIGHT, WIDTH) };
  const stepped = {
    dst: guarded(to, [WIDTH * 12], [2], 1),
    src: guarded(from, [WIDTH * 12], [-1]),
  };
  const cases = [
    ...[dense, transposed, stepped].map((views) => ({ ...views, ends: WITHIN.ends(rig) })),
    ...[UPLOAD, DOWNLOAD].map(({ ends }) => ({ ...dense, ends: ends(rig) })),
  ];
  for (const copy of rig.settings.effort === 'quick' ? cases.slice(0, 2) : cases) {
    await checkCopy(rig, { ...copy, mode: rig.mode, ...vectors });
  }
}

export const CAST_CHECKS: readonly Check[] = [
  ...REAL_DTYPES.map((from) => ({
    name: `casts: the vectors from ${from}`,
    contract: CONTRACT,
    async run(rig: Rig) {
      for (const to of castsFrom(from)) {
        const [inputs, outputs] = [vectorInputs(from), vectorOutputs(from, to)];
        if (inputs && outputs) await checkCast(rig, to, from, { inputs, outputs });
      }
    },
  })),
  {
    name: 'casts: any bool that is not zero is 1',
    contract: CONTRACT,
    async run(rig) {
      for (const to of castsFrom('bool')) await checkCast(rig, to, 'bool');
    },
  },
  {
    name: 'casts: to complex dtypes',
    contract: CONTRACT,
    async run(rig) {
      for (const from of [...REAL_DTYPES, ...COMPLEX_DTYPES]) {
        for (const to of COMPLEX_DTYPES) if (to !== from) await checkCast(rig, to, from);
      }
    },
  },
];
