// Workers decode, the best device makes the batches, and onnxruntime scores them.
import { availableParallelism } from 'node:os';
import { InferenceSession, Tensor as OrtTensor } from 'onnxruntime-node';
import { fromBuffer, receive, scope, stackAsync } from 'tensorferry';
import { Decoders } from './decoders.mjs';
import { MEAN, MODEL, STD } from './model.mjs';

const BATCH = 16;
const WORKERS = Math.min(4, availableParallelism());

// (pixel / 255 - mean) / std, as one multiply-add for each channel.
const NORMALISE = {
  scale: STD.map((std) => 1 / (255 * std)),
  bias: STD.map((std, channel) => -MEAN[channel] / std),
  dim: 1,
};

/** Resolves to `{ path, scores }` or `{ path, problem }` for each path, in order. */
export async function scoreImages(paths, device) {
  const session = await InferenceSession.create(MODEL);
  const decoders = new Decoders(WORKERS);
  const decodeFrom = (start) =>
    Promise.all(paths.slice(start, start + BATCH).map((path) => decoders.decode(path)));
  const results = [];
  try {
    let next = decodeFrom(0);
    for (let start = 0; start < paths.length; start += BATCH) {
      const images = await next;
      next = decodeFrom(start + BATCH); // The workers go on while the model runs.
      const tickets = images.flatMap(({ ticket }) => ticket ?? []);
      const scores = tickets.length > 0 ? await scoreBatch(tickets, session, device) : [];
      for (const { path, problem } of images) {
        results.push(problem ? { path, problem } : { path, scores: scores.shift() });
      }
    }
    return results;
  } finally {
    await Promise.all([decoders.close(), session.release()]);
  }
}

function scoreBatch(tickets, session, device) {
  return scope(async () => {
    const frames = tickets.map((ticket) => receive(ticket));
    const pixels = await stackAsync(frames, 0, device);
    const batch = await pixels
      .permute(0, 3, 1, 2)
      .toAsync({ dtype: 'float32', memoryFormat: 'contiguous', ...NORMALISE });
    // onnxruntime-node takes only host memory. On the CPU, this copies nothing.
    const input = await batch.toAsync('cpu');
    const { scores } = await input.withData('read', (values) =>
      session.run({ images: new OrtTensor('float32', values, input.shape) }),
    );
    return fromBuffer(scores.data, { shape: scores.dims }).toArray();
  });
}
