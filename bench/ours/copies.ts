/** Our copies: alone, in batches, and several at once. */
import {
  cat,
  catAsync,
  copyAll,
  copyAllAsync,
  createStream,
  moveAll,
  moveAllAsync,
  stack,
  stackAsync,
  type Tensor,
  tensor,
  withStream,
} from 'tensorferry';
import type { Affine, Batch, Beside, Copy, Duplex, Operand } from '../workload.js';
import { type Context, named, type OurTask } from './context.js';

/** More factors than this come from a checkpoint, as a tensor on the device, and not from code. */
const LITERAL_FACTORS = 4;

export function copyTask({ from, to, into, affine }: Copy, context: Context): OurTask {
  const source = context.source(from);
  const scaling = affine && scalingFor(affine, context);
  if (into === 'existing') {
    const destination = context.destination(to);
    return context.writing(
      destination,
      () => destination.copyFrom(source, scaling),
      () => destination.copyFromAsync(source, scaling),
    );
  }
  const onlyCasts = from.place === to.place && from.dtype !== to.dtype && source.isContiguous();
  const target =
    onlyCasts && !scaling
      ? to.dtype
      : ({ ...context.options(to), ...scaling, memoryFormat: 'contiguous', copy: true } as const);
  return context.making(
    () => source.to(target),
    () => source.toAsync(target),
  );
}

function scalingFor(affine: Affine, context: Context) {
  if (affine.scale.length <= LITERAL_FACTORS) return affine;
  return { ...affine, scale: context.own(tensor(affine.scale, { device: context.device })) };
}

export function batchTask({ name, from, to, dim }: Batch, context: Context): OurTask {
  const whole = context.source(from);
  const sources = Array.from({ length: from.shape[0] }, (_, index) =>
    context.own(whole.select(0, index).clone()),
  );
  const part = { ...from, place: to, shape: from.shape.slice(1) };
  const target = context.options(part);
  if (name === 'cat' || name === 'stack') {
    const [blocking, twin] = name === 'cat' ? [cat, catAsync] : [stack, stackAsync];
    return context.making(
      () => blocking(sources, dim, target),
      () => twin(sources, dim, target),
    );
  }

  let results: Tensor[] = [];
  const outputs = () => Object.entries(results);
  const { async } = context.assignment;
  if (name === 'copyAll') {
    results = sources.map(() => context.destination(part));
    const pairs = results.map((result, at) => [result, sources[at]] as const);
    return { call: async ? () => copyAllAsync(pairs) : () => copyAll(pairs), outputs };
  }
  const free = () => {
    for (const result of results) result.dispose();
  };
  context.own({ [Symbol.dispose]: free });
  const options = { ...target, copy: true };
  const blocking = () => {
    free();
    results = moveAll(sources, options);
  };
  const twin = async () => {
    free();
    results = await moveAllAsync(sources, options);
  };
  return { call: async ? twin : blocking, outputs };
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
