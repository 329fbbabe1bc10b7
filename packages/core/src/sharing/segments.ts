// Memory and streams that native libraries know by their addresses.
import { checkCount, checkFunction, checkOptions } from '../checks.js';
import { checkDType, type DType, dtypeWidth } from '../dtype.js';
import { invalid, show } from '../errors.js';
import { currentStream, Stream } from '../order/streams.js';
import { CPU, type Device, type DeviceLike, META } from '../runtime/device.js';
import { resolveDevice } from '../runtime/devices.js';
import { borrowedLayout, checkAligned, type Placement } from '../tensor/borrow.js';
import type { Tensor } from '../tensor/tensor.js';
import { checkPointer, incoming, support } from './handover.js';

export interface FromSegmentOptions<D extends DType = DType> extends Placement {
  /** How many bytes of the segment may be used. */
  nbytes: number;
  dtype: D;
  /** Called once, when no tensor and no queued work uses the memory any more. */
  release?: (() => void) | undefined;
}

const OPTIONS = ['nbytes', 'shape', 'dtype', 'strides', 'offset', 'release'];

/**
 * A tensor over memory that another library owns. `segment` is its address as a bigint, or on a
 * device that has no addresses, a segment as its backend makes them.
 */
export function fromSegment<D extends DType>(
  like: DeviceLike,
  segment: unknown,
  options: FromSegmentOptions<D>,
): Tensor<D> {
  const operation = 'fromSegment';
  checkOptions(operation, options, OPTIONS);
  const { release } = options;
  if (release !== undefined) checkFunction(operation, release);
  const nbytes = checkCount(operation, 'nbytes', options.nbytes);
  const dtype = checkDType(operation, options.dtype) as D;
  const layout = borrowedLayout(operation, options, nbytes, dtypeWidth(dtype));
  const device = resolveDevice(operation, like);
  if (device === META) throw invalid(operation, 'meta has no memory; use empty()');
  device.driver?.checkHealth(operation);
  const alignment = device.driver?.limits.alignment ?? 1;
  if (nbytes % alignment !== 0) {
    throw invalid(
      operation,
      `nbytes on ${device} must be a multiple of ${alignment}, not ${nbytes}`,
    );
  }
  const where = locate(operation, device, segment);
  if (where.address === 0 && nbytes > 0) throw invalid(operation, 'the address is null');
  checkCount(operation, 'the last address', (where.address ?? 0) + nbytes);
  checkAligned(operation, device, where.address ?? 0, dtype);
  return incoming(operation, { device, nbytes, release, ...where }, layout, dtype);
}

/** A stream, or a device's current one, as native libraries take it. */
export function streamPointer(like: Stream | DeviceLike): bigint {
  const { device, lane } =
    like instanceof Stream ? like : currentStream(resolveDevice('streamPointer', like));
  const way = 'only a GPU has such streams';
  const { interop } = support('streamPointer', device, (whole) => whole, way);
  lane.isOpen = true;
  return BigInt(lane.call('streamPointer', (stream) => interop.streamAddress(stream)));
}

function locate(operation: string, device: Device, segment: unknown) {
  if (device === CPU || device.driver?.backend.interop) {
    return { address: checkPointer(operation, 'segment', segment) };
  }
  if (segment !== undefined && segment !== null && typeof segment !== 'bigint') {
    return { address: undefined, segment };
  }
  throw invalid(operation, `${device} takes a segment of its backend, not ${show(segment)}`);
}
