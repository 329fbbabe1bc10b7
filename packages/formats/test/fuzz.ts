// Damages small files in seeded ways. TENSORFERRY_MUTATIONS sets how many times for each parser,
// and TENSORFERRY_FIRST_SEED lets a long run be split up or a failure be repeated.
import { FerryError, load } from 'tensorferry';
import { expect, test } from 'vitest';
import { allocated } from './support.js';

const MUTATIONS = Number(process.env.TENSORFERRY_MUTATIONS ?? 2000);
const FIRST_SEED = Number(process.env.TENSORFERRY_FIRST_SEED ?? 0);
const MAX_CASE_MS = 10_000;
const MAX_GROWTH_BYTES = 512 * 2 ** 20;

const EDGES = [0n, 1n, 2n, 0x7fn, 0xffn, 0xffffn, 2n ** 31n, 2n ** 32n - 1n, 2n ** 53n, -1n];
const WORDS = ['0', '-1', '1e9', '9007199254740993', 'null', '"', "'", '\\', ',', ...'[]{}()'];

type Random = (below: number) => number;

function seeded(seed: number): Random {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return (below) => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) % below;
  };
}

const splice = (bytes: Buffer, at: number, removed: number, added: Uint8Array) =>
  Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);

const overwrite = (bytes: Buffer, at: number, part: Uint8Array) =>
  splice(bytes, at, part.length, part);

function edge(random: Random) {
  const number = Buffer.from(BigInt64Array.of(EDGES[random(EDGES.length)]).buffer);
  const part = number.subarray(0, 2 ** random(4));
  return random(4) === 0 ? part.reverse() : part;
}

function excerpt(bytes: Buffer, random: Random) {
  const start = random(bytes.length + 1);
  return bytes.subarray(start, start + 1 + random(32));
}

// Most keep the length, since a shift ruins every later offset and is refused too early to test much.
const EDITS: ((bytes: Buffer, at: number, random: Random) => Buffer)[] = [
  (bytes, at, random) => overwrite(bytes, at, Uint8Array.of(bytes[at] ^ (1 << random(8)))),
  (bytes, at, random) => overwrite(bytes, at, Uint8Array.of(bytes[at] + random(9) - 4)),
  (bytes, at, random) => overwrite(bytes, at, Uint8Array.of(random(256))),
  (bytes, at, random) => overwrite(bytes, at, edge(random)),
  (bytes, at, random) => overwrite(bytes, at, excerpt(bytes, random)),
  (bytes, at, random) => overwrite(bytes, at, Buffer.from(WORDS[random(WORDS.length)])),
  (bytes, at, random) => splice(bytes, at, random(8), excerpt(bytes, random)),
  (bytes, at, random) => splice(bytes, at, 1 + random(8), new Uint8Array()),
];

function* damaged(samples: readonly Uint8Array[]): Generator<[string, Uint8Array]> {
  for (const [index, sample] of samples.entries()) {
    for (let length = 0; length < sample.length; length++) {
      yield [`sample ${index} cut to ${length} bytes`, sample.subarray(0, length)];
    }
  }
  for (let seed = FIRST_SEED; seed < FIRST_SEED + MUTATIONS; seed++) {
    const random = seeded(seed);
    let bytes: Buffer = Buffer.from(samples[seed % samples.length]);
    for (let edits = 1 + random(1 + random(4)); edits > 0; edits--) {
      bytes = EDITS[random(EDITS.length)](bytes, random(bytes.length + 1), random);
    }
    yield [`seed ${seed}`, bytes];
  }
}

async function loadAndDispose(bytes: Uint8Array) {
  (await load(bytes, { maxBytes: 2 ** 24 })).dispose();
}

/** Declares a test that every damaged copy gives a result or a `FerryError`, and leaks nothing. */
export function fuzz(
  name: string,
  samples: readonly Uint8Array[] | (() => Promise<readonly Uint8Array[]>),
  attempt: (bytes: Uint8Array) => unknown = loadAndDispose,
) {
  const timeout = 120_000 + 5 * MUTATIONS;
  test(`${name} survives every truncation and ${MUTATIONS} mutations`, { timeout }, async () => {
    const whole = typeof samples === 'function' ? await samples() : samples;
    for (const sample of whole) await attempt(sample);
    const [before, peak] = [allocated(), process.resourceUsage().maxRSS];
    let [count, refused] = [0, 0];
    for (const [label, bytes] of damaged(whole)) {
      const start = performance.now();
      const fail = (problem: string, cause?: unknown) => {
        throw new Error(`${label} ${problem}: ${Buffer.from(bytes).toString('base64')}`, { cause });
      };
      try {
        await attempt(bytes);
      } catch (error) {
        if (!(error instanceof FerryError)) fail(`threw ${error}`, error);
        refused++;
      }
      if (performance.now() - start > MAX_CASE_MS) fail('took too long');
      if ((process.resourceUsage().maxRSS - peak) * 1024 > MAX_GROWTH_BYTES) {
        fail('took too much memory');
      }
      // Finalizers and the test's own timeout need the event loop to turn.
      if (++count % 256 === 0) await new Promise(setImmediate);
    }
    expect(allocated()).toEqual(before);
    expect(refused).toBeGreaterThan(0);
    expect(refused).toBeLessThan(count);
  });
}
