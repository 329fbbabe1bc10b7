import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';
import {
  createEvent,
  createStream,
  currentDevice,
  currentStream,
  device,
  empty,
  emptyCache,
  fromBuffer,
  synchronize,
  synchronizeAsync,
  tensor,
  withDevice,
  withStream,
  zeros,
} from 'tensorferry';
import { afterEach, describe, expect, test } from 'vitest';
import { addSim, MiB, range, refuses, rejects } from './support.js';

const { sim, at, type } = addSim();
const queuedOn = (index) => sim.stats().devices[index].queued;
afterEach(() => expect(sim.hazards()).toEqual([]));

describe('the current device and stream', () => {
  test('only resolve a bare name, and are restored after a throw', () => {
    const other = tensor([1], { device: type });
    withDevice(at(1), () => {
      expect([device(type), device('auto'), device(at(0))].map(String)).toEqual([
        at(1),
        at(1),
        at(0),
      ]);
      expect(String(other.clone().device)).toBe(at(0));
    });
    refuses(() => withDevice(at(1), () => other.view([2])), 'SHAPE_MISMATCH');
    expect(currentDevice(type)).toBe(device(at(0)));
  });

  test('follow the async context', async () => {
    const streams = [createStream(at(0)), createStream(at(1))];
    const observe = async () => {
      await setImmediate();
      return [(await tensor([1]).toAsync(type)).device, currentStream(type)];
    };
    const seen = await Promise.all(streams.map((stream) => withStream(stream, observe)));
    seen.forEach(([onDevice, stream], index) => {
      expect([onDevice === streams[index].device, stream === streams[index]]).toEqual([true, true]);
    });
    expect(streams).not.toContain(currentStream(type));
  });
});

describe('ordering', () => {
  test('work on one stream needs no events', () => {
    const [a, b] = [zeros([8], { device: at(0) }), zeros([8], { device: at(0) })];
    const { record = 0, wait = 0 } = sim.stats().callsByName;
    for (const value of range(10)) b.copyFrom(a.fill(value));
    expect({ record: 0, wait: 0, ...sim.stats().callsByName }).toMatchObject({ record, wait });
  });

  test('an async call resolves when its work is done, and a blocking one when it is queued', async () => {
    const made = zeros([8], { device: at(0) });
    expect(queuedOn(0)).toBeGreaterThan(0);
    await made.fillAsync(1);
    expect(queuedOn(0)).toBe(0);
  });

  test('the destination’s stream covers a copy from another device', () => {
    const [src, dst] = [zeros([8], { device: at(0) }), zeros([8], { device: at(1) })];
    for (const name of [at(0), at(1)]) synchronize(name);
    dst.copyFrom(src);
    expect(queuedOn(0)).toBeGreaterThan(0);
    currentStream(at(1)).synchronize();
    expect(queuedOn(0)).toBe(0);
  });

  test('freed memory is safe to reuse on another stream, split or merged', () => {
    const fresh = addSim();
    const on = { device: fresh.at(0), dtype: 'uint8' };
    const useAndFree = (lengths) => {
      const made = lengths.map((length) =>
        withStream(createStream(on.device), () => zeros([length], on)),
      );
      for (const each of made) each.dispose();
    };
    for (const lengths of [[512, 512], [1024], [512, 512]]) useAndFree(lengths);
    emptyCache(on.device);
    expect(fresh.sim.hazards()).toEqual([]);
  });

  test('a blocking call finishes a long queue of async ones first', async () => {
    const made = empty([MiB], { device: at(0), dtype: 'uint8' });
    const one = made.select(0, 0);
    const calls = [made.copyFromAsync(fromBuffer(new Uint8Array(MiB)))];
    for (const value of range(20_000)) calls.push(one.fillAsync(value % 256));
    expect(one.item()).toBe(19_999 % 256);
    await Promise.all(calls);
  });

  test('more transfers than the ring has slots, with a blocking one among them', async () => {
    const sources = range(20).map((value) => fromBuffer(new Uint8Array(2 * MiB).fill(value)));
    const moved = sources.map((source) =>
      source.toAsync(at(0)).then((made) => made.toBytesAsync()),
    );
    await setImmediate();
    expect(sources[7].to(at(1)).select(0, -1).item()).toBe(7);
    expect((await Promise.all(moved)).map((bytes) => bytes.at(-1))).toEqual(range(20));
  });
});

describe('events and synchronize', () => {
  const upload = () =>
    empty([4 * MiB], { device: at(0), dtype: 'uint8' }).copyFromAsync(
      fromBuffer(new Uint8Array(4 * MiB)),
    );
  const writes = () => sim.stats().callsByName.write ?? 0;

  test.each([
    ['synchronize', () => synchronize(at(0))],
    ['synchronizeAsync', () => synchronizeAsync(at(0))],
    [
      'an event',
      () =>
        createEvent()
          .record(currentStream(at(0)))
          .synchronize(),
    ],
    ['an event, async', () => withDevice(at(0), () => createEvent().record().synchronizeAsync())],
    [
      'a stream that waits for an event',
      () => {
        const other = createStream(at(1));
        other.wait(createEvent().record(currentStream(at(0))));
        other.synchronize();
      },
    ],
  ])('%s follows calls that are not yet submitted', async (_, wait) => {
    const before = writes();
    const uploading = upload();
    expect(writes()).toBeLessThan(before + 4);
    await wait();
    expect([writes(), queuedOn(0)]).toEqual([before + 4, 0]);
    await uploading;
  });

  test('a timing event says nothing of an ordinary one recorded after it', () => {
    const stream = createStream(at(0));
    for (let round = 0; round < 20; round++) {
      const timer = createEvent({ timing: true }).record(stream);
      createEvent().record(stream);
      timer.synchronize();
    }
    expect(sim.hazards()).toEqual([]);
  });

  test.each(['cpu', at(0)])('timing events measure the work between them on %s', async (name) => {
    const stream = createStream(name);
    const [start, end] = range(2).map(() => createEvent({ timing: true }));
    expect(end.query()).toBe(true);
    refuses(() => start.elapsed(end), 'INVALID_ARGUMENT', /recorded/);
    start.record(stream);
    withStream(stream, () => zeros([MiB], { device: name }));
    end.record(stream);
    expect(start.elapsed(end)).toBeGreaterThan(0);
    expect([await start.elapsedAsync(end), end.query()]).toEqual([start.elapsed(end), true]);
  });
});

describe('lending', () => {
  test('withData keeps its turn until it settles, and blocking calls behind it change nothing', async () => {
    const made = tensor([1]);
    const calls = [
      made.fillAsync(2),
      made.withData('write', async (array) => {
        await setImmediate();
        array[0] += 1;
        return 'done';
      }),
      made.itemAsync(),
    ];
    refuses(() => made.fill(9), 'UNSUPPORTED', /unfinished withData; use fillAsync/);
    refuses(() => made.data(), 'UNSUPPORTED', /use withData/);
    expect((await Promise.all(calls)).slice(1)).toEqual(['done', 3]);
    await expect(made.withData('read', () => made.view([2]))).rejects.toThrow(/exactly 1/);
    expect(made.item()).toBe(3);
  });

  test('a loan runs in its caller’s async context', async () => {
    const [names, made] = [new AsyncLocalStorage(), zeros([8 * MiB])];
    const filling = names.run('earlier', () => made.fillAsync(1));
    expect(await names.run('mine', () => made.withData('read', () => names.getStore()))).toBe(
      'mine',
    );
    await filling;
  });

  test('borrowers wait for each other only where their bytes overlap', async () => {
    const shared = new SharedArrayBuffer(8 * MiB);
    const halves = [0, 4 * MiB].map((at) => fromBuffer(new Uint8Array(shared, at, 4 * MiB)));
    await halves[0].withData('write', () => halves[1].fillAsync(2));
    const filling = halves[0].fillAsync(1);
    expect(
      fromBuffer(structuredClone(shared))
        .narrow(0, 4 * MiB - 1, 2)
        .toArray(),
    ).toEqual([1, 2]);
    await filling;
  });

  test('calls made inside a loan share its turn, ahead of those queued behind it', async () => {
    const lent = tensor([1]);
    const calls = [
      lent.withData('read', async () => [lent.item(), await lent.itemAsync()]),
      lent.withData('write', (array) => {
        array[0] = 2;
        return lent.withData('write', () => void lent.copyFromAsync(lent.to(at(0)).fill(3)));
      }),
      lent.itemAsync(),
    ];
    expect(await Promise.all(calls)).toEqual([[1, 1], undefined, 3]);
  });

  test('a call that would wait for the loan it is made in is refused', async () => {
    const [lent, other] = [tensor([1]), tensor([2])];
    await rejects(
      lent.withData('read', () => lent.fillAsync(0)),
      'INVALID_ARGUMENT',
      /after that call/,
    );
    const indirect = lent.withData('write', () => other.itemAsync());
    const copying = other.copyFromAsync(lent);
    await rejects(indirect, 'INVALID_ARGUMENT');
    expect((await copying).item()).toBe(1);
  });

  test('an event behind a loan holds back no other work, and an abort does not wait for it', async () => {
    const lent = tensor([1]);
    const controller = new AbortController();
    const aborted = () => expect(calls[2]).rejects.toBe(controller.signal.reason);
    const calls = [
      lent.withData('write', aborted),
      lent.toAsync(at(0)),
      lent.fillAsync(5, { signal: controller.signal }),
    ];
    const event = createEvent().record(currentStream(at(0)));
    expect([zeros([1], { device: at(0) }).item(), event.query()]).toEqual([0, false]);
    controller.abort();
    await event.synchronizeAsync();
    expect([(await calls[1]).item(), await lent.itemAsync()]).toEqual([1, 1]);
  });

  test('data() finishes earlier reads, since its array may be written', async () => {
    const made = zeros([8 * MiB], { dtype: 'uint8' });
    const moving = made.toAsync(at(0));
    made.data().fill(1);
    expect((await moving).select(0, -1).item()).toBe(0);
  });

  test('work queued on a lent segment is ordered like a copy', () => {
    const made = zeros([4], { device: at(0), dtype: 'uint8' });
    withStream(createStream(at(0)), () =>
      made
        .slice(0, 2)
        .withSegment('write', ({ segment, offset, stream }) =>
          sim.copyEngine.fill({ device: 0, segment, offset }, Uint8Array.of(5), 2, stream),
        ),
    );
    expect(made.toArray()).toEqual([0, 0, 5, 5]);
    refuses(() => made.withSegment('read', async () => {}), 'INVALID_ARGUMENT', /not be async/);
  });
});
