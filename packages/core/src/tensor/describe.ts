import { inspect } from 'node:util';
import { asBackendError, showList } from '../errors.js';
import { predecessors } from '../order/operation.js';
import type { Tensor } from './tensor.js';

const VALUES_SHOWN = 6;

export const summary = (tensor: Tensor): string =>
  `Tensor<${tensor.dtype}> ${showList(tensor.shape)} on ${tensor.device}`;

/** What `console.log` shows. It never throws, and never drives an async call to its end. */
export function describe(tensor: Tensor): string {
  try {
    const { memory } = tensor.region('inspect');
    const pending = predecessors({ reads: [memory], writes: [] }).length > 0;
    return `${summary(tensor)} ${pending ? '(being written)' : firstValues(tensor)}`;
  } catch (error) {
    const { code } = asBackendError(error);
    return `${summary(tensor)} (${code === 'DISPOSED' ? 'disposed' : 'no values to show'})`;
  }
}

function firstValues(tensor: Tensor): string {
  let corner = tensor;
  for (let dim = tensor.shape.length - 1, count = 1; dim >= 0; dim--) {
    corner = corner.slice(dim, 0, Math.ceil(VALUES_SHOWN / Math.max(count, 1)));
    count *= corner.shape[dim];
  }
  const values = ([corner.toArray()] as unknown[]).flat(Infinity).slice(0, VALUES_SHOWN);
  const texts = values.map((value) =>
    inspect(typeof value === 'number' && !Number.isInteger(value) ? +value.toPrecision(6) : value),
  );
  return `[${[...texts, ...(tensor.numel > VALUES_SHOWN ? ['...'] : [])].join(', ')}]`;
}
