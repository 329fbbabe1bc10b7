// Note [Stream order]
// Each block of device memory remembers how far along each stream its bytes were last read and
// written. Work on another stream first waits for those points. The record stays with the block
// when it is freed, split or merged, so the same waits make reuse safe.
import type { Lane } from './lane.js';
import { Spans } from './spans.js';

/** The record of some device memory, which each access consults and then adds to. */
export interface Track {
  /** Makes `lane` wait for the work that conflicts with its next access. */
  precede(lane: Lane, writing: boolean): void;
  /** Notes that the latest work on `lane` is an access, made after `precede`. */
  record(lane: Lane, writing: boolean): void;
}

interface History {
  readonly lane: Lane;
  readonly uses: Spans;
  readonly writes: Spans;
}

export class Timeline implements Track {
  #histories: History[] = [];

  precede(lane: Lane, writing: boolean, low = 0, high = Infinity): void {
    for (const { lane: other, uses, writes } of this.#histories) {
      if (other === lane || uses.latest <= other.completed) continue;
      lane.follow(other, (writing ? uses : writes).latestIn(low, high));
    }
  }

  record(lane: Lane, writing: boolean): void {
    const history = this.#historyOn(lane);
    history.uses.setAll(lane.submitted);
    if (!writing) return;
    history.writes.setAll(lane.submitted);
    // The write waited for all the others, so waiting for it is enough from now on.
    if (this.#histories.length > 1) this.#histories = [history];
  }

  /** The record of the bytes from `low` up to `high` alone. */
  part(low: number, high: number): Track {
    return {
      precede: (lane, writing) => this.precede(lane, writing, low, high),
      record: (lane, writing) => {
        const { uses, writes } = this.#historyOn(lane);
        uses.set(low, high, lane.submitted);
        if (writing) writes.set(low, high, lane.submitted);
      },
    };
  }

  /** Takes on all that is pending on another block, for every byte of this one. */
  include(other: Timeline): void {
    for (const { lane, uses, writes } of other.#histories) {
      if (uses.latest <= lane.completed) continue;
      const own = this.#historyOn(lane);
      own.uses.setAll(Math.max(own.uses.latest, uses.latest));
      own.writes.setAll(Math.max(own.writes.latest, writes.latest));
    }
  }

  /** For a block that is being freed: a lost device will never use it again. */
  forgetLost(): void {
    for (const { lane } of this.#histories) {
      if (lane.driver.lost) this.#histories = this.#histories.filter((each) => each.lane !== lane);
    }
  }

  /** Blocks until no stream uses the memory. */
  finish(): void {
    for (const { lane, uses } of this.#histories) {
      if (uses.latest > lane.completed) lane.synchronize();
    }
  }

  #historyOn(lane: Lane): History {
    for (const history of this.#histories) if (history.lane === lane) return history;
    const history = { lane, uses: new Spans(), writes: new Spans() };
    this.#histories.push(history);
    return history;
  }
}

/** For one piece of work that touches several places. */
export const allOf = (tracks: readonly (Track | undefined)[]): Track => ({
  precede(lane, writing) {
    for (const track of tracks) track?.precede(lane, writing);
  },
  record(lane, writing) {
    for (const track of tracks) track?.record(lane, writing);
  },
});
