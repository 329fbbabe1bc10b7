// The other end of the server, and a crowd of such clients on threads of their own.
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { availableParallelism } from 'node:os';
import { json } from 'node:stream/consumers';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';

const agent = new Agent({ keepAlive: true });

export async function post(port, path, values) {
  const body = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  const sending = request({ host: '127.0.0.1', port, path, method: 'POST', agent }).end(body);
  const [response] = await once(sending, 'response');
  const answer = await json(response);
  if (response.statusCode !== 200) throw new Error(`${path}: ${answer.error}`);
  return answer;
}

/** The searches a second that `clients` get, when each asks again as soon as it has an answer. */
export async function searchesPerSecond({ port, queries, clients, seconds }) {
  const threads = Math.min(clients, Math.ceil(availableParallelism() / 4));
  const workerData = { port, queries, clients: Math.round(clients / threads), seconds };
  const workers = Array.from(
    { length: threads },
    () => new Worker(new URL(import.meta.url), { workerData }),
  );
  const rates = await Promise.all(workers.map((worker) => once(worker, 'message')));
  await Promise.all(workers.map((worker) => worker.terminate()));
  return rates.reduce((sum, [rate]) => sum + rate, 0);
}

async function keepAsking({ port, queries, clients, seconds }) {
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  let asked = 0;
  const client = async () => {
    while (elapsed() < seconds) await post(port, '/search', queries[asked++ % queries.length]);
  };
  await Promise.all(Array.from({ length: clients }, client));
  return asked / elapsed();
}

if (!isMainThread) parentPort.postMessage(await keepAsking(workerData));
