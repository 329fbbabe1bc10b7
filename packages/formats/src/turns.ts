import { setImmediate } from 'node:timers/promises';

/** By the clock, since the same work takes ten times as long before its code is compiled. */
const TURN_MS = 0.5;
const ITEMS_PER_CHECK = 64;

/** Shared, so that short lists in a row also make way. */
let turnBegan = 0;

export const isTurnOver = (): boolean => performance.now() - turnBegan >= TURN_MS;

export async function nextTurn(): Promise<void> {
  await setImmediate();
  turnBegan = performance.now();
}

/** Visits a long list without holding the event loop for long. */
export async function forEachInTurns<Item>(
  items: Iterable<Item>,
  visit: (item: Item, index: number) => void,
): Promise<void> {
  let index = 0;
  for (const item of items) {
    visit(item, index++);
    if (index % ITEMS_PER_CHECK === 0 && isTurnOver()) await nextTurn();
  }
}
