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

  get ended(): boolean {
    return this.operation.task?.ended ?? false;
  }

  admit(guest: Operation, claim: Claim): Claim {
    const { reads, writes } = this.operation.claim;
    const within = (held: readonly Resource[]) => (resource: Resource) =>
      held.some((each) => covers(each, resource)) ? this.#alias(guest, resource) : resource;
    return {
      ...claim,
      reads: claim.reads.map(within([...reads, ...writes])),
      writes: claim.writes.map(within(writes)),
    };
  }

  /** The turn lasts until the calls that shared it have ended too, those made meanwhile included. */
  *seeGuestsOut(): Steps {
    for (const guest of this.#guests) {
      yield* settled(guest.task);
      this.#guests.delete(guest);
    }
  }

  #alias(guest: Operation, resource: Resource): Resource {
    const { low, high } = resource;
    const identity = this.#aliases.get(resource.identity) ?? {};
    this.#aliases.set(resource.identity, identity);
    this.#guests.add(guest);
    return { identity, low, high, hold: () => resource.hold(), release: () => resource.release() };
  }
}

const covers = (held: Resource, wanted: Resource): boolean =>
  !(held instanceof Turnstile) &&
  held.identity === wanted.identity &&
  held.low <= wanted.low &&
  wanted.high <= held.high;

/** The claim of a call made inside `turns`, outermost first. One that could never start is refused. */
export function claimWithin(
  name: string,
  turns: readonly Turn[],
  guest: Operation,
  claim: Claim,
): Claim {
  const active = turns.filter(({ ended }) => !ended);
  if (active.length === 0) return claim;
  const shared = active.reduce((result, turn) => turn.admit(guest, result), claim);
  const ahead = new Set(predecessors(shared));
  for (const { earlier } of ahead) for (const each of earlier) ahead.add(each);
  if (!active.some(({ operation }) => ahead.has(operation))) return shared;
  throw invalid(
    name,
    'it would wait for the call whose function it is in; make it after that call',
  );
}
