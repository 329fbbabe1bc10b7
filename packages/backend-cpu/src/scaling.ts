// Tells the loops which scale and bias each element has.
import type { ScaledPlan } from '@tensorferry/core';
import { sizeOf, type Tiling } from './tiling.js';

/** The axis that holds the plan's `factorDim`. In the order of native/copy.h. */
const Along = { nothing: 0, columns: 1, rows: 2, outer: 3 } as const;

/** Step `i` of the axis has the pair `i / repeat % count`. Along the columns, each element is a step. */
export interface Scaling {
  readonly along: (typeof Along)[keyof typeof Along];
  readonly repeat: number;
  readonly count: number;
  /** The loops go through that dimension from its end. */
  readonly backwards: boolean;
}

export const NO_SCALING: Scaling = { along: Along.nothing, repeat: 0, count: 0, backwards: false };

export function scalingFor({ shape, factorDim }: ScaledPlan, tiling: Tiling): Scaling {
  if (factorDim === undefined) return { along: Along.outer, repeat: 1, count: 1, backwards: false };
  const count = shape[factorDim];
  for (const axis of ['columns', 'rows', 'outer'] as const) {
    const dims = tiling[axis];
    const at = dims.findIndex(({ factor }) => factor !== 0);
    if (at < 0) continue;
    const repeat = sizeOf(dims.slice(0, at)) * (axis === 'columns' ? tiling.cell : 1);
    return { along: Along[axis], repeat, count, backwards: dims[at].factor < 0 };
  }
  // It is the dimension inside a cell.
  return { along: Along.columns, repeat: 1, count, backwards: false };
}

/** Turning all the numbers around would also swap each scale with its bias. */
export const reversedPairs = (pairs: Float32Array): Float32Array =>
  pairs.map((_, at) => pairs[(pairs.length - 1 - at) ^ 1]);
