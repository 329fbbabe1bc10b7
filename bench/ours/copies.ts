/** Our copies: alone, in batches, and several at once. */
import { createStream, withStream } from 'tensorferry';
import type { Beside, Copy, Duplex, Operand } from '../workload.js';
import { type Context, named, type OurTask } from './context.js';

export function copyTask({ from, to, into }: Copy, context: Context): OurTask {
  const source = context.source(from);
  if (into === 'existing') {
    const destination = context.destination(to);
    return context.writing(
      destination,
      () => destination.copyFrom(source),
      () => destination.copyFromAsync(source),
    );
  }
  const onlyCasts = from.place === to.place && from.dtype !== to.dtype && source.isContiguous();
  const target = onlyCasts
    ? to.dtype
    : ({ ...context.options(to), memoryFormat: 'contiguous', copy: true } as const);
  return context.making(
    () => source.to(target),
    () => source.toAsync(target),
  );
}

export function duplexTask({ from, together }: Duplex, context: Context): OurTask {
  const onDevice: Operand = { ...from, place: 'device' };
  const copies = [
    [context.destination(onDevice), context.source(from)],
    [context.destination(from), context.source(onDevice)],
  ];
  const [upload, download] = copies.map(([destination, source]) => {
    const stream = createStream(context.device);
    return () => withStream(stream, () => destination.copyFromAsync(source));
  });
  return {
    call: together ? () => Promise.all([upload(), download()]) : () => upload().then(download),
    outputs: () => Object.entries({ up: copies[0][0], down: copies[1][0] }),
  };
}

export function besideTask({ from, largeBytes, sameStorage }: Beside, context: Context): OurTask {
  const bytes = (place: Operand['place'], length: number): Operand => ({
    ...from,
    place,
    shape: [length],
  });
  const [small, large] = [context.source(from), context.source(bytes(from.place, largeBytes))];
  const pages = context.destination(bytes('device', largeBytes + small.numel));
  const largePart = pages.slice(0, 0, largeBytes);
  const smallPart = sameStorage
    ? pages.slice(0, largeBytes)
    : context.destination(bytes('device', small.numel));
  const stream = createStream(context.device);
  return {
    call: () => smallPart.copyFromAsync(small),
    background: () => withStream(stream, () => largePart.copyFromAsync(large)),
    outputs: () => named(smallPart),
  };
}
