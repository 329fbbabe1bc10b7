import { FerryError } from '../errors.js';

const TWINS =
  `to copyFrom fill resize toArray toTypedArray toBytes item synchronize elapsed withSegment
  withSegments copyAll moveAll cat stack launch share toDLPack toIpc`.split(/\s+/);

function asyncWay(operation: string): string {
  if (operation === 'data') return 'withData';
  return TWINS.includes(operation) ? `${operation}Async` : 'toAsync or another async call';
}

/** The refusal of a blocking call that would need the event loop, with the call to use instead. */
export const cannotBlock = (operation: string, what: string): FerryError =>
  new FerryError(
    'UNSUPPORTED',
    `${operation}: a blocking call cannot wait for ${what}; use ${asyncWay(operation)}`,
  );
