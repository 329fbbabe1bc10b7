// Call order across streams, and the host's waits. See Note [Backlog].
import { setImmediate } from 'node:timers/promises';
import {
  createEvent,
  createStream,
  emptyCache,
  fromBuffer,
  synchronize,
  synchronizeAsync,
  withStream,
} from '@tensorferry/core';
import { type Check, ensure, skipUnless } from '../check.js';
import { ensureBytes } from '../elements.js';
import { hold } from '../places.js';
import { attempt, Backlog, NBYTES, type Scenario } from '../race.js';
import { MiB } from '../rig.js';

const CONFLICTS: Record<string, Scenario> = {
  async 'read after write'(race) {
    const [shared] = await race.tensorFor(race.slow);
    const [source, bytes] = await race.tensorFor(race.slow);
    const [result] = await race.tensorFor(race.fast);
    race.copyLate(shared, source);
    race.copyAtOnce(result, shared);
    await race.expect('what the later call read', result, bytes);
  },
  async 'write after read'(race) {
    const [shared, bytes] = await race.tensorFor(race.slow);
    const [result] = await race.tensorFor(race.slow);
    const [source] = await race.tensorFor(race.fast);
    race.copyLate(result, shared);
    race.copyAtOnce(shared, source);
    await race.finish();
    await race.expect('what the earlier call read', result, bytes);
  },
  async 'write after write'(race) {
    const [shared] = await race.tensorFor(race.slow);
    const [first] = await race.tensorFor(race.slow);
    const [second, bytes] = await race.tensorFor(race.fast);
    race.copyLate(shared, first);
    race.copyAtOnce(shared, second);
    await race.finish();
    await race.expect('what was written twice', shared, bytes);
  },
  async 'reuse after free'(race) {
    const [result] = await race.tensorFor(race.slow);
    const [source] = await race.tensorFor(race.fast);
    const [freed, bytes] = await race.tensorFor(race.slow);
    race.copyLate(result, freed);
    freed.dispose();
    race.copyAtOnce(race.rig.blank(NBYTES), source);
    await race.finish();
    await race.expect('what was read from a disposed tensor', result, bytes);
  },
};

const WAIT = 'Streams.wait holds later work back until the work before Streams.record is done';

/** Once core has seen the work finish it adds no wait, so a wait that ends early shows. */
const afterWaiting = (name: string, contract: string, wait: Scenario): Check => ({
  name: `streams: ${name}`,
  contract,
  run: (rig) =>
    attempt(rig, async (race) => {
      const [result] = await race.tensorFor(race.slow);
      const [source, bytes] = await race.tensorFor(race.slow);
      race.copyLate(result, source);
      await wait(race);
      await race.expect('what another stream then read', result, bytes);
    }),
});

const DRAIN = 'Streams.synchronizeStream returns only when all the work on the stream is done';
const HOST_WAIT = 'Streams.synchronizeEvent and whenDone end only when the recorded work is done';

/** Polling comes first: core polls its own events, so a wrong answer also loses it waits. */
export const STREAM_CHECKS: readonly Check[] = [
  afterWaiting(
    'polling an event',
    'Streams.query is true only when the recorded work is done, and then at last',
    async ({ slow, rig }) => {
      const event = createEvent().record(slow);
      const deadline = performance.now() + rig.settings.timeout;
      while (!event.query()) {
        ensure(performance.now() < deadline, 'the event never completed');
        await setImmediate();
      }
    },
  ),
  afterWaiting('waiting for an event on the host', HOST_WAIT, ({ mode, slow }) =>
    mode.finish(createEvent().record(slow)),
  ),
  afterWaiting('waiting for a device', DRAIN, ({ mode, rig: { device } }) =>
    mode.finish({
      synchronize: () => synchronize(device),
      synchronizeAsync: () => synchronizeAsync(device),
    }),
  ),
  ...Object.entries(CONFLICTS).flatMap(([name, scenario]): Check[] => [
    { name: `streams: ${name}`, contract: WAIT, run: (rig) => attempt(rig, scenario) },
    {
      name: `streams: ${name}, across devices`,
      contract: `${WAIT}, on any device`,
      run: async (rig) => attempt(rig, scenario, rig.secondDevice()),
    },
  ]),
  afterWaiting('waiting for an event on another stream', WAIT, async ({ slow, fast }) =>
    fast.wait(createEvent().record(slow)),
  ),
  {
    name: 'streams: freeing a segment that a stream still reads',
    contract: DRAIN,
    run: (rig) =>
      attempt(rig, async (race) => {
        const [result] = await race.tensorFor(race.slow);
        emptyCache(rig.device);
        // Large enough to have a segment to itself.
        const [freed, bytes] = await race.tensorFor(race.slow, 8 * MiB);
        race.copyLate(result, freed.narrow(0, 0, NBYTES));
        freed.dispose();
        emptyCache(rig.device);
        await race.expect('what was read from it', result, bytes.subarray(0, NBYTES));
      }),
  },
  {
    name: 'streams: host memory is safe once a copy ends',
    contract: HOST_WAIT,
    run: (rig) =>
      attempt(rig, async (race) => {
        for (const place of ['pageable', 'pinned'] as const) {
          if (place === 'pinned' && !rig.backend?.allocator.pin) continue;
          const [tensor] = await race.tensorFor(race.slow);
          const bytes = rig.noise(NBYTES);
          const host = await hold(rig, place, bytes);
          await race.copyLate(tensor, host);
          host.copyFrom(fromBuffer(rig.noise(NBYTES)));
          await race.copyLate(host, tensor);
          ensureBytes(`the ${place} memory after a round trip`, host.toBytes(), bytes);
        }
        await race.finish();
      }),
  },
  {
    name: 'streams: timing',
    contract: 'Streams.elapsed gives the milliseconds from the earlier event to the later one',
    async run(rig) {
      skipUnless(rig.backend?.guard.streams, 'the backend has no Guard.streams');
      const backlog = await Backlog.measure(rig);
      const stream = createStream(rig.device);
      const earlier = createEvent({ timing: true }).record(stream);
      await withStream(stream, () => backlog.queue(rig.mode));
      const time = await earlier.elapsedAsync(createEvent({ timing: true }).record(stream));
      ensure(time > 0 && Number.isFinite(time), `copies of some milliseconds took ${time}`);
    },
  },
];
