import { readFileSync } from 'node:fs';
import { registerBackend } from 'tensorferry';
import { simBackend } from 'tensorferry/sim';
import { expect, test } from 'vitest';
import { tensorferry } from './terminal.js';

const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const cause = 'no driver \x1b[31mhere';
const cure = 'install it';

registerBackend(simBackend());
registerBackend({
  ...simBackend({ type: 'absent', without: ['describe'] }),
  guard: {
    deviceCount() {
      throw Object.assign(new Error(cause), { code: 'DEVICE_UNAVAILABLE', cure });
    },
  },
});

test('doctor lists devices, and the cause and cure of a missing backend', async () => {
  const { code, out, err } = await tensorferry('doctor');
  expect([code, err]).toEqual([0, '']);
  expect(out).toMatch(/^cpu: 1 device$/m);
  expect(out).toMatch(/^cuda: /m);
  expect(out).toMatch(/^sim: 2 devices\n {2}device 0 {2}Simulated.*\n {2}device 1 /m);
  expect(out).toMatch(
    /^absent: no devices\n {2}cause .*driver \\u001b\[31mhere\n {2}cure +install/m,
  );
});

test('doctor --json gives the same facts', async () => {
  const { code, out } = await tensorferry('doctor', '--json');
  const report = JSON.parse(out);
  expect([code, report.version]).toEqual([0, version]);
  expect(report.backends.find(({ type }) => type === 'absent')).toMatchObject({
    deviceCount: 0,
    problem: { cause: expect.stringContaining(cause), cure },
  });
});

test('help and the version go to stdout', async () => {
  expect(await tensorferry('--version')).toEqual({ code: 0, out: `${version}\n`, err: '' });
  const out = expect.stringContaining('doctor');
  expect(await tensorferry('--help')).toEqual({ code: 0, out, err: '' });
  expect((await tensorferry('help', 'doctor')).out).toContain('--json');
});

test.each([
  [[], /Usage: tensorferry/],
  [['docter'], /Did you mean doctor/],
  [['doctor', '--jsn'], /unknown option '--jsn'/],
  [['doctor', 'extra'], /too many arguments/],
  [['\x1b]0;title\x07'], /unknown command '\\u001b]0;title\\u0007'/],
])('the mistake %j exits 2 with advice and no stack', async (args, advice) => {
  const { code, out, err } = await tensorferry(...args);
  expect([code, out]).toEqual([2, '']);
  expect(err).toMatch(advice);
  expect(err).not.toMatch(/^\s+at /m);
});
