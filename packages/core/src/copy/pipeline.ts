// Keeps several chunks moving at once: while one end fills a slot, the other empties an earlier one.

import { breathe, type Steps, settled, Task, type Wait } from '../order/task.js';
import { type Ring, SLOTS, type Tenant } from './ring.js';

export interface Chunk {
  /** Where to lease a slot, if the chunk needs one. Both steps are given its address. */
  readonly ring: Ring | undefined;
  /** On the wire. */
  readonly nbytes: number;
  send(slot: number): Wait;
  receive(slot: number): Wait;
  /** The transfer may end before this is received: only a slot is in use, and that is guarded. */
  readonly detached: boolean;
  /** How many copies it carries, if more than one. */
  readonly copies?: number;
  onDone(): void;
}

/** How many chunks may be on their way from the source, and how many unfinished in all. */
export interface Depth {
  readonly sending: number;
  readonly inAll: number;
}

export const DEPTHS = {
  balanced: { sending: 3, inAll: SLOTS - 1 },
  /** Reading a file is slower than the link, and goes best in large pieces. */
  fromFile: { sending: 5, inAll: SLOTS - 1 },
  /** No slots are needed, so the threads can be given enough to last while JavaScript is busy. */
  fileToHost: { sending: 32, inAll: 32 },
} satisfies Record<string, Depth>;

class Flight implements Tenant {
  /** Ends once the chunk has its slot and its sending has begun. */
  readonly launched: Task;
  /** Dropped once landed or cancelled: a slot remembers its tenant, and must not keep tensors alive. */
  #chunk: Chunk | undefined;
  #previous: Flight | undefined;
  #slot = 0;
  #sending: Wait;
  #handedOver: Task | undefined;
  #receiving: Wait;

  constructor(chunk: Chunk, previous: Flight | undefined) {
    this.#chunk = chunk;
    this.#previous = previous;
    this.launched = new Task(this.#launch(chunk));
  }

  /** Ends once the chunk is sent and its receiving has begun. */
  handOver(): Task {
    this.#handedOver ??= new Task(this.#passOn());
    return this.#handedOver;
  }

  *land(): Steps {
    if (!this.#chunk?.detached) {
      yield this.#receiving;
      this.#receiving = undefined;
    }
    this.#chunk?.onDone();
    this.#chunk = undefined;
  }

  /** What has not begun never will. */
  cancel(): void {
    this.#chunk = undefined;
  }

  *vacate(): Steps {
    yield* settled(this.handOver());
    yield* settled(this.#receiving);
    // A failure stays for `land` to report, unless nobody will ask.
    if (!this.#chunk) this.#receiving = undefined;
  }

  *#launch({ ring, nbytes }: Chunk): Steps {
    if (ring) this.#slot = yield* ring.lease(this, nbytes);
    this.#sending = this.#chunk?.send(this.#slot);
  }

  *#passOn(): Steps {
    const previous = this.#previous;
    this.#previous = undefined;
    yield this.launched;
    yield this.#sending;
    this.#sending = undefined;
    // Chunks are received in order, whoever drives them.
    yield previous?.handOver();
    this.#receiving = this.#chunk?.receive(this.#slot);
  }
}

/** However it ends, no chunk still uses the ends' host memory or files by then. */
export function* runPipeline(chunks: Iterable<Chunk>, depth: Depth, checkAbort: () => void): Steps {
  const flights: Flight[] = [];
  let handedOver = 0;
  try {
    let index = 0;
    for (const chunk of chunks) {
      checkAbort();
      const flight = new Flight(chunk, flights.at(-1));
      flights.push(flight);
      yield flight.launched;
      while (flights.length - handedOver > depth.sending) yield flights[handedOver++].handOver();
      for (; flights.length > depth.inAll; flights.shift(), handedOver--) yield* flights[0].land();
      yield breathe(index++, chunk.copies);
    }
    while (handedOver < flights.length) yield flights[handedOver++].handOver();
    for (; flights.length > 0; flights.shift()) yield* flights[0].land();
  } finally {
    for (const flight of flights) flight.cancel();
    for (const flight of flights) yield* flight.vacate();
  }
}
