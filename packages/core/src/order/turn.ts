// While user code holds an operation's turn, the calls that it makes on that memory share the turn.
// In the ordinary queue they would wait for the very code that is waiting for them.
import { invalid } from '../errors.js';
import {
  type Claim,
  enqueue,
  Operation,
  predecessors,
  type Resource,
  Turnstile,
} from './operation.js';
import { immediately, type Steps, settled } from './task.js';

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

  /**
   * A guest that reaches past the turn's span, within its storage, goes before the calls that are
   * waiting for the turn. Undefined if it would have to wait for the turn all the same.
   */
  letOvertake(guest: Operation, claim: Claim, shared: Claim): Claim | undefined {
    // Admitting leaves alone what lies in other storages, and the streams.
    const partOf = (here: boolean): Claim => ({
      reads: shared.reads.filter((each) => claim.reads.includes(each) !== here),
      writes: shared.writes.filter((each) => claim.writes.includes(each) !== here),
    });
    const here = partOf(true);
    const own = {
      ...claim,
      ...partOf(false),
      after: notBehind(this.operation, predecessors(here)),
    };
    if (leadsTo([this], predecessors(own))) return undefined;
    // This takes the guest's place in the storage's queues, so that later calls follow the guest.
    const place = new Operation();
    void enqueue(
      here,
      immediately(() => {}),
      place,
    ).promise();
    place.earlier.unshift(guest);
    return own;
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
  if (!leadsTo(active, predecessors(shared))) return shared;
  const overtaking = active.length === 1 ? active[0].letOvertake(guest, claim, shared) : undefined;
  if (overtaking) return overtaking;
  throw invalid(
    name,
    'it would wait for the call whose function it is in; make it after that call',
  );
}

/** Whether waiting for the operations would mean waiting for one of the turns. */
function leadsTo(turns: readonly Turn[], operations: readonly Operation[]): boolean {
  const ahead = new Set(operations);
  for (const operation of ahead) {
    // One that shares all these turns passed this same check.
    if (turns.every((turn) => turn.operation.guests?.has(operation))) continue;
    for (const each of [...operation.earlier, ...(operation.guests ?? [])]) ahead.add(each);
  }
  return turns.some(({ operation }) => ahead.has(operation));
}

/** The operations and all that they follow, less those that cannot start until `first` has ended. */
function notBehind(first: Operation, operations: readonly Operation[]): Operation[] {
  const followers = new Map(operations.map((each): [Operation, Operation[]] => [each, []]));
  for (const operation of followers.keys()) {
    for (const each of operation.earlier) {
      if (!followers.get(each)?.push(operation)) followers.set(each, [operation]);
    }
  }
  const behind = new Set([first]);
  for (const operation of behind)
    for (const each of followers.get(operation) ?? []) behind.add(each);
  return [...followers.keys()].filter((each) => !behind.has(each));
}
