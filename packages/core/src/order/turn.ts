// While user code holds an operation's turn, the calls that it makes on that memory share the turn.
// In the ordinary queue they would wait for the very code that is waiting for them.
import { invalid } from '../errors.js';
import { type Claim, Operation, predecessors, type Resource, Turnstile } from './operation.js';
import { type Steps, settled } from './task.js';

export class Turn {
  readonly operation = new Operation();

  /** The identities that calls inside the turn queue under, in place of the memory's own. */
  readonly #aliases = new Map<unknown, object>();
  readonly #guests = new Set<Operation>();

  constructor() {
    this.operation.guests = this.#guests;
  }

  get ended(): boolean {
    return this.operation.task?.ended ?? false;
  }

  admit(guest: Operation, claim: Claim): Claim {
    const { reads, writes } = this.operation.claim;
    return {
      ...claim,
      reads: claim.reads.flatMap((wanted) => this.#share(guest, wanted, [...writes, ...reads])),
      writes: claim.writes.flatMap((wanted) => this.#share(guest, wanted, writes)),
    };
  }

  /** The turn lasts until the calls that shared it have ended too, those made meanwhile included. */
  *seeGuestsOut(): Steps {
    for (const guest of this.#guests) {
      yield* settled(guest.task);
      this.#guests.delete(guest);
    }
  }

  /** What the turn holds goes under an alias. Any bytes on either side of that queue as usual. */
  #share(guest: Operation, wanted: Resource, held: readonly Resource[]): Resource[] {
    const { identity } = wanted;
    const [first, ...others] = held.filter((each) => each.identity === identity);
    if (!first || first instanceof Turnstile) return [wanted];
    this.#guests.add(guest);
    const alias = this.#aliases.get(identity) ?? {};
    this.#aliases.set(identity, alias);
    const within = (identity: unknown, low: number, high: number): Resource[] => {
      const part = { low: Math.max(low, wanted.low), high: Math.min(high, wanted.high) };
      if (part.low >= part.high) return [];
      return [{ identity, ...part, hold: () => wanted.hold(), release: () => wanted.release() }];
    };
    const outside = [...within(identity, 0, first.low), ...within(identity, first.high, Infinity)];
    return [
      ...within(alias, first.low, first.high),
      ...outside.flatMap((part) => this.#share(guest, part, others)),
    ];
  }
}

/** The claim of a call made inside `turns`, outermost first. One that could never start is refused. */
export function claimWithin(
  name: string,
  turns: readonly Turn[],
  guest: Operation,
  claim: Claim,
): Claim {
  if (turns.length === 0) return claim;
  const active = turns.filter(({ ended }) => !ended);
  if (active.length === 0) return claim;
  const shared = active.reduce((result, turn) => turn.admit(guest, result), claim);
  const ahead = new Set(predecessors(shared));
  for (const operation of ahead) {
    // One that shares all these turns passed this same check.
    if (active.every((turn) => turn.operation.guests?.has(operation))) continue;
    for (const each of [...operation.earlier, ...(operation.guests ?? [])]) ahead.add(each);
  }
  if (!active.some(({ operation }) => ahead.has(operation))) return shared;
  throw invalid(
    name,
    'it would wait for the call whose function it is in; make it after that call',
  );
}
