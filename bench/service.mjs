// A loopback HTTP service under load: `node bench/service.mjs [DEVICE] [SECONDS]`, after a build.
// Each request uploads an image, converts it and downloads it in a scope of its own, and some throw.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { monitorEventLoopDelay } from 'node:perf_hooks';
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
const SIDE = 224;
const THROW_EVERY = 10;
const PERIODS = 10;
const MiB = 2 ** 20;
const LARGE_BYTES = 4096 * MiB;

const [role = 'auto', argument = '60'] = process.argv.slice(2);
await (role === 'client' ? runClient(Number(argument)) : runServer(role, Number(argument)));

async function readBody(stream) {
  const chunks = [];
  stream.on('data', (chunk) => chunks.push(chunk));
  await once(stream, 'end');
  return Buffer.concat(chunks);
}

async function convert(pixels, device, shouldThrow) {
  const onDevice = await fromBuffer(pixels, { shape: [SIDE, SIDE, 3] }).toAsync(device);
  const planar = await onDevice
    .permute(2, 0, 1)
    .toAsync({ dtype: 'int16', memoryFormat: 'contiguous' });
  if (shouldThrow) planar.view([7, 11]);
  return planar.toBytesAsync();
}

async function runServer(name, seconds) {
  const device = await deviceAsync(name);
  let served = 0;
  const server = createServer(async (incoming, response) => {
    const pixels = await readBody(incoming);
    try {
      response.end(await scope(() => convert(pixels, device, incoming.url === '/throw')));
    } catch (error) {
      response.writeHead(400).end(error.code);
    }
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
  for (let period = 1; period <= PERIODS; period++) {
    await observe(`${(period * seconds) / PERIODS} s`, () =>
      setTimeout((seconds * 1000) / PERIODS),
    );
  }
  await observe('4 GiB transfers', () => transferLarge(device, Math.min(seconds / PERIODS, 5)));
  client.send('stop');
  const [status] = await ended;
  server.close();

  console.table(rows);
  const left = memoryStats(device).allocated + memoryStats('cpu').allocated;
  console.log(`${served} requests on ${device}; ${left} bytes still allocated`);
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
    const pixels = Buffer.from(Array.from({ length: SIDE * SIDE * 3 }, (_, at) => at * 7 + user));
    const planes = Int16Array.from(
      pixels,
      (_, at) => pixels[(at % SIDE ** 2) * 3 + Math.floor(at / SIDE ** 2)],
    );
    for (let count = user; running; count++) {
      const throws = count % THROW_EVERY === 0;
      const path = throws ? '/throw' : '/';
      const sent = request({ host: '127.0.0.1', port, path, method: 'POST', agent }).end(pixels);
      const body = await readBody((await once(sent, 'response'))[0]);
      if (!body.equals(Buffer.from(throws ? 'SHAPE_MISMATCH' : planes.buffer))) {
        throw new Error(`a wrong answer of ${body.length} bytes for ${path}`);
      }
    }
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, (_, user) => loop(user)));
  agent.destroy();
}
