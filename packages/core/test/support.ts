import { simBackend } from '@tensorferry/backend-sim';
import { FerryError, registerBackend } from 'tensorferry';
import { expect } from 'vitest';

let simCount = 0;

/** Registers a simulator under a name of its own. `at(1)` names its second device. */
export function addSim(options = {}) {
  const type = `sim${simCount++}`;
  const sim = simBackend({ type, ...options });
  registerBackend(sim);
  return { sim, type, at: (index = 0) => `${type}:${index}` };
}

function expectFerryError(error, code, message) {
  expect(error).toBeInstanceOf(FerryError);
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
}

export function refuses(call, code, message = /./) {
  let thrown;
  try {
    call();
  } catch (error) {
    thrown = error;
  }
  expectFerryError(thrown, code, message);
}

export async function rejects(promise, code, message = /./) {
  expectFerryError(await promise.then(() => undefined).catch((error) => error), code, message);
}

export const range = (length) => Array.from({ length }, (_, index) => index);

export const MiB = 2 ** 20;

/** A small, seeded generator: `random(n)` is an integer below n. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const random = (below) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % below;
  };
  random.pick = (list) => list[random(list.length)];
  return random;
}
