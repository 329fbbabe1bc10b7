// A loopback HTTP service under load: `node bench/service.mjs [DEVICE] [SECONDS] [FRAMES]`, after a
// build. 64 clients each send a request as soon as their last is answered. A request uploads FRAMES
// video frames, converts and downloads them in a scope of its own, and one in ten throws.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import {
  createStream,
  deviceAsync,
  empty,
  fromBuffer,
  memoryStats,
  scope,
  withStream,
} from 'tensorferry';

const CONCURRENCY = 64;
const [HEIGHT, WIDTH] = [1080, 1920];
const SAMPLES = 16;
const THROW_EVERY = 10;
const PERIODS = 10;
const MiB = 2 ** 20;
const pixelAt = (index) => index % 251;
const LARGE_BYTES = 4096 * MiB;

const [role = 'auto', argument = '60', frameCount = '8'] = process.argv.slice(2);
await (role === 'client' ? runClient(Number(argument)) : runServer(role, Number(argument)));

/** Answers with a few values of the last frame's last plane, from the row that was asked for. */
async function convert(frames, device, { row, throws }) {
  const onDevice = await frames.toAsync({ device, copy: true });
  const planar = await onDevice
    .permute(0, 3, 1, 2)
    .toAsync({ dtype: 'float16', memoryFormat: 'contiguous' });
  if (throws) planar.view([7, 11]);
  const onHost = await planar.toAsync('cpu');
  return onHost.select(0, -1).select(0, -1).select(0, row).narrow(0, 0, SAMPLES).toArray();
}

async function runServer(name, seconds) {
  const device = await deviceAsync(name);
  const pixels = new Uint8Array(HEIGHT * WIDTH * 3).map((_, index) => pixelAt(index));
  const frames = fromBuffer(pixels, { shape: [HEIGHT, WIDTH, 3] })
    .expand([Number(frameCount), -1, -1, -1])
    .clone();
  const allocated = () => memoryStats(device).allocated + memoryStats('cpu').allocated;
  const baseline = allocated();
  let served = 0;
  const server = createServer(async (incoming, response) => {
    const order = await json(incoming);
    const answer = await scope(() => convert(frames, device, order)).catch((error) => error.code);
    response.end(JSON.stringify(answer));
    served++;
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = fork(new URL(import.meta.url), ['client', server.address().port]);
  const ended = once(client, 'exit');

  const rows = [];
  const observe = async (phase, work) => {
    const [before, started] = [served, performance.now()];
    const delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
    await work();
    delays.disable();
    rows.push({
      phase,
      'requests/s': Math.round(((served - before) * 1000) / (performance.now() - started)),
      'resident MiB': Math.round(process.memoryUsage.rss() / MiB),
      'reserved MiB': Math.round(memoryStats(device).reserved / MiB),
      // The histogram holds the time between ticks of a 1 ms timer.
      'p99 delay ms': Number((delays.percentile(99) / 1e6 - 1).toFixed(2)),
      'max delay ms': Number((delays.max / 1e6 - 1).toFixed(2)),
    });
  };
  await observe('all of the above', async () => {
    for (let period = 1; period <= PERIODS; period++) {
      await observe(`${(period * seconds) / PERIODS} s`, () =>
        setTimeout((seconds * 1000) / PERIODS),
      );
    }
  });
  await observe('4 GiB transfers', () => transferLarge(device, Math.min(seconds / PERIODS, 5)));
  client.send('stop');
  const [status] = await ended;
  server.close();

  console.table(rows);
  const left = allocated() - baseline;
  console.log(`${served} requests on ${device}; ${left} bytes above the baseline`);
  process.exitCode = status === 0 && left === 0 ? 0 : 1;
}

function transferLarge(device, seconds) {
  const deadline = performance.now() + seconds * 1000;
  return scope(() =>
    withStream(createStream(device), async () => {
      const source = await empty([LARGE_BYTES], { dtype: 'uint8' }).fillAsync(1);
      const target = await source.toAsync({ device, copy: true });
      while (performance.now() < deadline) {
        await source.copyFromAsync(await target.copyFromAsync(source));
      }
    }),
  );
}

async function runClient(port) {
  const agent = new Agent({ keepAlive: true });
  let running = true;
  process.once('message', () => {
    running = false;
  });
  const loop = async (user) => {
    for (let count = user; running; count++) {
      const order = { row: count % HEIGHT, throws: count % THROW_EVERY === 0 };
      const sent = request({ host: '127.0.0.1', port, method: 'POST', agent });
      const [response] = await once(sent.end(JSON.stringify(order)), 'response');
      const values = Array.from({ length: SAMPLES }, (_, x) =>
        pixelAt((order.row * WIDTH + x) * 3 + 2),
      );
      assert.deepEqual(await json(response), order.throws ? 'SHAPE_MISMATCH' : values);
    }
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, (_, user) => loop(user)));
  agent.destroy();
}
