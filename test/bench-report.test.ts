import { expect, test } from 'vitest';
import { toChart } from '../bench/chart.js';
import { verdictsOf } from '../bench/goals.js';
import { blocksOf, toMarkdown } from '../bench/report.js';
import { chooseGroups } from '../bench/suites/index.js';
import { operand } from '../bench/suites/rows.js';
import { lineUse } from '../bench/suites/sweep.js';

const sweep = (seed, cases, filter = /^sweep/i) =>
  chooseGroups('gpu', { scale: 1, seed, cases, filter })[0].rows;

/** We take a second, and PyTorch `ratio` seconds. */
const result = (name, ratio, goals = [], more = {}) => ({
  workload: { name, nbytes: 2e9, goals },
  ours: { cost: 1, stall: 0.003 },
  peers: { torch: { cost: ratio } },
  check: 'checked',
  mismatches: [],
  ...more,
});

test('a case of the sweep depends on the seed, and not on how many there are', () => {
  expect(sweep('a', 50).slice(0, 12)).toEqual(sweep('a', 10));
  expect(sweep('b', 10)).not.toEqual(sweep('a', 10));
});

test('a case that is picked brings its flat copy', () => {
  const [flat, picked, ...more] = sweep('a', 10, /#3 /);
  expect([picked.baseline, more]).toEqual([flat.name, []]);
});

test('cases move about as many bytes as their flat copies', () => {
  const rows = sweep('a', 500);
  for (const { nbytes, baseline } of rows.filter((row) => row.baseline)) {
    const flat = rows.find(({ name }) => name === baseline);
    expect(Math.abs(Math.log2(nbytes / flat.nbytes))).toBeLessThan(1);
  }
});

test.for([
  ['a transpose', [{ op: 'permute', dims: [1, 0] }], 1],
  ['a flip', [{ op: 'flip', dims: [1] }], 1],
  ['an aligned line of each row', [{ op: 'slice', dim: 1, start: 32, end: 64, step: 1 }], 1],
  ['a misaligned one', [{ op: 'slice', dim: 1, start: 1, end: 33, step: 1 }], 128 / 252],
  ['half a line', [{ op: 'slice', dim: 1, start: 0, end: 16, step: 1 }], 0.5],
])('the use of cache lines by %s', ([, view, use]) => {
  expect(lineUse({ ...operand([64, 256], 'float32'), view }, 128)).toBeCloseTo(use);
});

test.for([
  [{ gigabytesPerSecond: 1.9 }, true],
  [{ gigabytesPerSecond: 2.1 }, false],
  [{ seconds: 0.9 }, false],
  [{ stall: 0.002 }, false],
  [{ ratio: 2.9 }, true],
  [{ ratio: 3.1, to: 'torch' }, false],
  [{ ratio: 1, to: 'jax' }, undefined],
  [{ share: 0.75 }, undefined],
  [{ anyOf: [{ ratio: 9 }, { seconds: 2 }] }, true],
])('%j is judged', ([goal, met]) => {
  expect(verdictsOf(result('row', 3, [goal]))[0].met).toBe(met);
});

test('a wrong result meets no target', () => {
  const wrong = result('row', 3, [{ ratio: 1 }, { seconds: 2 }], { check: 'MISMATCH' });
  expect(verdictsOf(wrong).map(({ met }) => met)).toEqual([undefined, undefined]);
});

test('a large group is given by its worst rows, and its targets are all counted', () => {
  const results = [4, 0.5, 8, 1].map((ratio) => result(`at ${ratio}`, ratio, [{ ratio: 1 }]));
  const text = toMarkdown(blocksOf({ title: 'Many', worst: 2, results }, false));
  expect(text.match(/^\| at \S+/gm)).toEqual(['| at 0.5', '| at 1']);
  expect(text).toMatch(/geometric mean .* 2\.00x/);
  expect(text).toContain('Targets: 3 met, 1 missed');
});

test('the chart shows losses, and keeps text as text', () => {
  const results = [result('<win>', 4), result('loss', 0.5)];
  const svg = toChart('a & b', [{ title: 'Some', charted: true, results }]);
  expect(svg).toContain('>&#60;win&#62;<');
  expect(svg).toContain('>a &#38; b<');
  const [win, loss] = Array.from(svg.matchAll(/d="M(\d+) \d+H(\d+)"/g), ([, ...ends]) => ends);
  expect(loss[1]).toBe(win[0]);
  expect((win[1] - win[0]) / (loss[1] - loss[0])).toBeCloseTo(2, 1);
});
