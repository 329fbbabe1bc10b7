// Note [Call order]
// Order is kept at two levels. Here, on the host: an operation starts once every earlier one that
// it conflicts with has submitted all its work. Then on the device: see Note [Stream order].
import { type Steps, settled, Task } from './task.js';

/** Something that operations queue for: memory, or a stream. */
export interface Resource {
  /** Resources with one identity share a queue. */
  readonly identity: object;
  hold(): void;
  release(): void;
}

export interface Claim {
  readonly reads: readonly Resource[];
  readonly writes: readonly Resource[];
}

interface Operation {
  task: Task | undefined;
}

interface Queue {
  writer: Operation | undefined;
  /** Those called since `writer`. */
  readers: Set<Operation>;
}

/** Holds only what is in use, so that idle memory carries no bookkeeping. */
const queues = new Map<object, Queue>();

export const nothingIsQueued = (): boolean => queues.size === 0;

/** The unfinished operations that a claim must follow. */
export function predecessors({ reads, writes }: Claim): Task[] {
  const earlier = new Set<Operation | undefined>();
  for (const { identity } of reads) earlier.add(queues.get(identity)?.writer);
  for (const { identity } of writes) {
    const queue = queues.get(identity);
    earlier.add(queue?.writer);
    for (const reader of queue?.readers ?? []) earlier.add(reader);
  }
  const tasks: Task[] = [];
  for (const operation of earlier) if (operation?.task) tasks.push(operation.task);
  return tasks;
}

export function* after(tasks: Task[]): Steps {
  // Emptied as it goes, so that a long queue does not keep its whole past alive.
  for (tasks.reverse(); tasks.length > 0; ) yield* settled(tasks.pop());
}

/** Drives the earlier operations to their ends, or throws with nothing changed. */
export function finishEarlier(operation: string, claim: Claim): void {
  if (nothingIsQueued()) return;
  for (const task of predecessors(claim)) task.finish(operation);
}

/** Joins the queues now, and runs `steps` when its turn comes, which may be at once. */
export function enqueue<T>(claim: Claim, steps: Steps<T>): Task<T> {
  const operation: Operation = { task: undefined };
  const task = new Task(inTurn(operation, claim, steps));
  operation.task = task;
  return task;
}

function* inTurn<T>(operation: Operation, claim: Claim, steps: Steps<T>): Steps<T> {
  const earlier = predecessors(claim);
  for (const resource of claim.reads) join(resource).readers.add(operation);
  for (const resource of claim.writes) {
    const queue = join(resource);
    queue.writer = operation;
    queue.readers.clear();
  }
  try {
    yield* after(earlier);
    return yield* steps;
  } finally {
    for (const resource of claim.reads) leave(resource, operation);
    for (const resource of claim.writes) leave(resource, operation);
  }
}

function join(resource: Resource): Queue {
  resource.hold();
  let queue = queues.get(resource.identity);
  if (!queue) {
    queue = { writer: undefined, readers: new Set() };
    queues.set(resource.identity, queue);
  }
  return queue;
}

function leave(resource: Resource, operation: Operation): void {
  const queue = queues.get(resource.identity);
  if (queue) {
    queue.readers.delete(operation);
    if (queue.writer === operation) queue.writer = undefined;
    if (!queue.writer && queue.readers.size === 0) queues.delete(resource.identity);
  }
  resource.release();
}

/** A resource that needs no keeping alive. */
export class Turnstile implements Resource {
  readonly identity: object = this;
  hold(): void {}
  release(): void {}
}
