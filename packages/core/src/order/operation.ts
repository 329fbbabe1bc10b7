// Note [Call order]
// Order is kept at two levels. Here, on the host: an operation starts once every earlier one that
// it conflicts with has submitted all its work. Then on the device: see Note [Stream order].
import { Queues, type Range } from './queues.js';
import { type Steps, settled, Task } from './task.js';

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

export const nothingIsQueued = (): boolean => queues.size === 0;

/** The unfinished operations that a claim must follow. */
export function predecessors({ reads, writes, fences = [] }: Claim): Operation[] {
  if (nothingIsQueued()) return [];
  const earlier = new Set<Operation>();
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

/** For a blocking call whose turn has come: nothing else can be called meanwhile, so it joins no queue. */
export function* holding<T>({ reads, writes }: Claim, steps: Steps<T>): Steps<T> {
  for (const group of [reads, writes]) for (const resource of group) resource.hold();
  try {
    return yield* steps;
  } finally {
    for (const group of [reads, writes]) for (const resource of group) resource.release();
  }
}

/** Joins the queues now, and runs `steps` when its turn comes, which may be at once. */
export function enqueue<T>(claim: Claim, steps: Steps<T>, operation = new Operation()): Task<T> {
  const task = new Task(takeTurn(operation, claim, steps));
  operation.task = task;
  return task;
}

function* takeTurn<T>(operation: Operation, claim: Claim, steps: Steps<T>): Steps<T> {
  const { reads, writes, fences = [] } = claim;
  operation.claim = claim;
  operation.earlier = predecessors(claim).reverse();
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
