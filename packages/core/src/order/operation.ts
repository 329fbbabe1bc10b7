// Note [Call order]
// Order is kept at two levels. Here, on the host: an operation starts once every earlier one that
// it conflicts with has submitted all its work. Then on the device: see Note [Stream order].
import { Queues, type Range } from './queues.js';
import { immediately, type Steps, settled, Task } from './task.js';

/** Something that operations queue for: memory, or a stream. */
export interface Resource extends Range {
  /** Two resources conflict if they have one identity and their ranges overlap. */
  readonly identity: unknown;
  hold(): void;
  release(): void;
}

export interface Claim {
  readonly reads: readonly Resource[];
  readonly writes: readonly Resource[];
  /** Follows all earlier operations on these, as a write does, but holds back no later read. */
  readonly fences?: readonly Resource[];
  /** Operations to follow, whatever they claim. */
  readonly after?: readonly Operation[];
}

const NO_CLAIM: Claim = { reads: [], writes: [] };

export class Operation {
  /** Undefined until it first waits. */
  task: Task | undefined = undefined;
  /** Those that it has yet to wait for. */
  earlier: Operation[] = [];
  /** For one that runs user code: the calls made there on its memory, which it ends after. */
  guests: Set<Operation> | undefined = undefined;
  /** While it is unfinished. */
  claim: Claim = NO_CLAIM;
}

/** By identity. Idle memory has none, and so carries no bookkeeping. */
const queues = new Map<unknown, Queues>();

/** An operation that would follow more than this has their queues joined first. */
const MOST_EARLIER = 64;
/** How many unfinished operations run user code. */
let turns = 0;

export const nothingIsQueued = (): boolean => queues.size === 0;

/** The unfinished operations that a claim must follow. */
export function predecessors({ reads, writes, fences = [], after }: Claim): Operation[] {
  if (nothingIsQueued()) return [];
  const earlier = new Set(after);
  const visit = (resource: Resource, readersToo: boolean) => {
    for (const queue of queues.get(resource.identity)?.overlapping(resource) ?? []) {
      if (queue.writer) earlier.add(queue.writer);
      if (readersToo) for (const reader of queue.readers) earlier.add(reader);
    }
  };
  for (const resource of reads) visit(resource, false);
  for (const resource of writes) visit(resource, true);
  for (const resource of fences) visit(resource, true);
  return [...earlier];
}

/** Drives the earlier operations to their ends, or throws with nothing changed. */
export function finishEarlier(name: string, claim: Claim): void {
  for (const { task } of predecessors(claim)) task?.finish(name);
}

/** A blocking call joins no queue, since nothing else can be called meanwhile. */
export function* cutIn<T>(name: string, claim: Claim, steps: Steps<T>): Steps<T> {
  const { reads, writes } = claim;
  // Held first: the earlier operations may force a collection.
  for (const group of [reads, writes]) for (const resource of group) resource.hold();
  try {
    finishEarlier(name, claim);
    return yield* steps;
  } finally {
    for (const group of [reads, writes]) for (const resource of group) resource.release();
  }
}

/** Joins the queues now, and runs `steps` when its turn comes, which may be at once. */
export function enqueue<T>(claim: Claim, steps: Steps<T>, operation = new Operation()): Task<T> {
  let earlier = predecessors(claim);
  // User code might be waiting for an operation that the joining would put behind it.
  if (earlier.length > MOST_EARLIER && turns === 0) {
    for (const resource of [...claim.reads, ...claim.writes]) {
      if (!(resource instanceof Turnstile)) joinQueuesAround(resource);
    }
    earlier = predecessors(claim);
  }
  return start(operation, claim, earlier, steps);
}

/**
 * Calls on the parts of a storage, mixed with calls on all of it, would each follow all the others.
 * A write that does nothing follows them once, and stands for them. It can only add waits.
 */
function joinQueuesAround(resource: Resource): void {
  const met = queues.get(resource.identity)?.overlapping(resource) ?? [];
  if (met.reduce((sum, queue) => sum + queue.size, 0) <= MOST_EARLIER) return;
  const low = met.reduce((least, queue) => Math.min(least, queue.low), Infinity);
  const high = met.reduce((most, queue) => Math.max(most, queue.high), 0);
  const all = { identity: resource.identity, low, high, hold: nothing, release: nothing };
  const claim = { reads: [], writes: [all] };
  start(new Operation(), claim, predecessors(claim), immediately(nothing));
}

const nothing = (): void => {};

function start<T>(
  operation: Operation,
  claim: Claim,
  earlier: Operation[],
  steps: Steps<T>,
): Task<T> {
  operation.earlier = earlier.reverse();
  const task = new Task(takeTurn(operation, claim, steps));
  operation.task = task;
  return task;
}

function* takeTurn<T>(operation: Operation, claim: Claim, steps: Steps<T>): Steps<T> {
  const { reads, writes, fences = [] } = claim;
  operation.claim = claim;
  if (operation.guests) turns++;
  for (const resource of reads) join(resource).open(resource).addReader(operation);
  for (const resource of fences) join(resource).open(resource).replaceReaders(operation);
  for (const resource of writes) join(resource).overwrite(resource, operation);
  try {
    // Emptied as it goes, so that a long queue does not keep its whole past alive.
    for (const { earlier } = operation; earlier.length > 0; earlier.pop()) {
      yield* settled(earlier[earlier.length - 1].task);
    }
    return yield* steps;
  } finally {
    operation.claim = NO_CLAIM;
    if (operation.guests) turns--;
    for (const group of [reads, writes, fences]) {
      for (const resource of group) leave(resource, operation);
    }
  }
}

function join(resource: Resource): Queues {
  resource.hold();
  const own = queues.get(resource.identity) ?? new Queues();
  queues.set(resource.identity, own);
  return own;
}

function leave(resource: Resource, operation: Operation): void {
  const own = queues.get(resource.identity);
  own?.leave(resource, operation);
  if (own?.isEmpty) queues.delete(resource.identity);
  resource.release();
}

/** A resource that has no parts, and needs no keeping alive. */
export class Turnstile implements Resource {
  readonly identity: unknown = this;
  readonly low = 0;
  readonly high = 1;
  hold(): void {}
  release(): void {}
}
