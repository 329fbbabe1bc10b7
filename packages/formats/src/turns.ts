import { setImmediate } from 'node:timers/promises';

/** Well under a millisecond of work, even before the code is compiled. */
const ITEMS_PER_TURN = 128;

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
