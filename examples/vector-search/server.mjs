// An index behind HTTP. Vectors are sent as float32 bytes, and answers come as JSON.
//   POST /search   one vector      { ids, scores }
//   POST /add      many vectors    { first }
import { once } from 'node:events';
import { createServer } from 'node:http';
import { BATCH_SIZES, TOP, WIDTH } from './vector-index.mjs';

const BATCH = BATCH_SIZES.at(-1);
const VECTOR_BYTES = WIDTH * 4;
const FLOAT16_MAX = 65504;

class BadRequest extends Error {}

/** Resolves to a server that is listening on a free port of the loopback interface. */
export async function serve(index) {
  const search = batching((queries) => index.searchAsync(queries));
  const routes = new Map([
    ['POST /search', async (request) => search(await readVectors(request, 1))],
    [
      'POST /add',
      async (request) => ({ first: await index.add(await readVectors(request, 20_000)) }),
    ],
  ]);
  const server = createServer(async (request, response) => {
    const reply = (status, body) => {
      response.statusCode = status;
      response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    };
    const route = routes.get(`${request.method} ${request.url}`);
    if (!route) return reply(404, { error: `use ${[...routes.keys()].join(' or ')}` });
    try {
      reply(200, await route(request));
    } catch (error) {
      reply(error instanceof BadRequest ? 400 : 500, { error: error.message });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** The queries that arrive during one scan share the next. A lone one does not wait. */
function batching(searchAll) {
  const waiting = [];
  const queries = new Float32Array(BATCH * WIDTH);
  let busy = false;

  async function drain() {
    busy = true;
    while (waiting.length > 0) {
      const batch = waiting.splice(0, BATCH);
      for (const [row, { query }] of batch.entries()) queries.set(query, row * WIDTH);
      const answers = searchAll(queries.subarray(0, batch.length * WIDTH));
      for (const [row, { resolve }] of batch.entries())
        resolve(answers.then((all) => answerAt(all, row)));
      await Promise.allSettled([answers]);
    }
    busy = false;
  }

  return (query) =>
    new Promise((resolve) => {
      waiting.push({ query, resolve });
      if (!busy) drain();
    });
}

function answerAt({ ids, scores }, row) {
  const answer = { ids: [], scores: [] };
  for (let place = row * TOP; place < (row + 1) * TOP && ids[place] >= 0; place++) {
    answer.ids.push(ids[place]);
    answer.scores.push(scores[place]);
  }
  return answer;
}

async function readVectors(request, most) {
  const nbytes = Number(request.headers['content-length']);
  if (!(nbytes > 0 && nbytes % VECTOR_BYTES === 0 && nbytes <= most * VECTOR_BYTES)) {
    throw new BadRequest(
      `send ${most > 1 ? `1 to ${most} vectors` : 'one vector'} of ${WIDTH} float32`,
    );
  }
  const bytes = new Uint8Array(nbytes);
  let filled = 0;
  request.on('data', (chunk) => {
    bytes.set(chunk, filled);
    filled += chunk.length;
  });
  await once(request, 'end');
  const values = new Float32Array(bytes.buffer);
  for (let i = 0; i < values.length; i++) {
    if (!(Math.abs(values[i]) <= FLOAT16_MAX))
      throw new BadRequest(`${values[i]} is not a finite float16`);
  }
  return values;
}
