import { once } from 'node:events';
import { MessageChannel, Worker } from 'node:worker_threads';

/** Worker threads that take images in turn. */
export class Decoders {
  #workers;
  #next = 0;

  constructor(count) {
    const script = new URL('worker.mjs', import.meta.url);
    this.#workers = Array.from({ length: count }, () => new Worker(script));
  }

  /** Resolves to `{ path, ticket }`, or to `{ path, problem }` for a file that is no image. */
  async decode(path) {
    const { port1: answers, port2: reply } = new MessageChannel();
    this.#workers[this.#next++ % this.#workers.length].postMessage({ path, reply }, [reply]);
    const [answer] = await once(answers, 'message');
    answers.close();
    return { path, ...answer };
  }

  close() {
    return Promise.all(this.#workers.map((worker) => worker.terminate()));
  }
}
