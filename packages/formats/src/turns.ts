import { setImmediate } from 'node:timers/promises';

/** About a quarter of a millisecond of the work that a tensor needs. */
const ITEMS_PER_TURN = 512;

/** Visits a long list without holding the event loop for long. */
export async function forEachInTurns<Item>(
  items: Iterable<Item>,
  visit: (item: Item, index: number) => void,
): Promise<void> {
  let index = 0;
  for (const item of items) {
    visit(item, index++);
    if (index % ITEMS_PER_TURN === 0) await setImmediate();
  }
}
