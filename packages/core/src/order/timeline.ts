// Note [Stream order]
// Each block of device memory remembers how far along each stream it was last read and written.
// Work on another stream first waits for those points. The record stays with the block when it is
// freed, split or merged, so the same waits make reuse safe.
import type { Lane } from './lane.js';

interface Use {
  readonly lane: Lane;
  lastUse: number;
  lastWrite: number;
}

export class Timeline {
  #uses: Use[] = [];

  /** Makes `lane` wait for the work that conflicts with its next access. */
  precede(lane: Lane, writing: boolean): void {
    for (const use of this.#uses) {
      if (use.lane !== lane) lane.follow(use.lane, writing ? use.lastUse : use.lastWrite);
    }
  }

  /** Notes that the latest work on `lane` is an access, made after `precede`. */
  record(lane: Lane, writing: boolean): void {
    const use = this.#useOn(lane);
    use.lastUse = lane.submitted;
    if (!writing) return;
    use.lastWrite = lane.submitted;
    // The write waited for all the others, so waiting for it is enough from now on.
    if (this.#uses.length > 1) this.#uses = [use];
  }

  include(other: Timeline): void {
    for (const { lane, lastUse, lastWrite } of other.#uses) {
      if (lastUse <= lane.completed) continue;
      const use = this.#useOn(lane);
      use.lastUse = Math.max(use.lastUse, lastUse);
      use.lastWrite = Math.max(use.lastWrite, lastWrite);
    }
  }

  /** For a block that is being freed: a lost device will never use it again. */
  forgetLost(): void {
    for (const { lane } of this.#uses) {
      if (lane.driver.lost) this.#uses = this.#uses.filter((use) => use.lane !== lane);
    }
  }

  /** Blocks until no stream uses the memory. */
  finish(): void {
    for (const { lane, lastUse } of this.#uses) if (lastUse > lane.completed) lane.synchronize();
  }

  #useOn(lane: Lane): Use {
    for (const use of this.#uses) if (use.lane === lane) return use;
    const use = { lane, lastUse: 0, lastWrite: 0 };
    this.#uses.push(use);
    return use;
  }
}
