// Answers each image's path with a ticket for its pixels.
import { parentPort } from 'node:worker_threads';
import { share, tensor } from 'tensorferry';
import { decode } from './decode.mjs';
import { SIDE } from './model.mjs';

parentPort.on('message', async ({ path, reply }) => {
  try {
    // sharp owns its buffer, so the pixels are copied once, into memory that can be shared.
    const frame = tensor(await decode(path), { shape: [SIDE, SIDE, 3] });
    reply.postMessage({ ticket: share(frame) });
    frame.dispose(); // The ticket keeps the memory.
  } catch (error) {
    reply.postMessage({ problem: error.message });
  }
});
