// Serves a search over a million embeddings, checks its answers against PyTorch's, and times both.
//   node examples/vector-search/main.mjs [EMBEDDINGS.safetensors] [--rows N] [--seconds S]
// With no file it makes one of N random rows. PYTHON names a Python with PyTorch and safetensors.
import { deepStrictEqual } from 'node:assert';
import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import { save, scope } from 'tensorferry';
import { post, searchesPerSecond } from './client.mjs';
import { randomVectors } from './random-vectors.mjs';
import { serve } from './server.mjs';
import { VectorIndex, WIDTH } from './vector-index.mjs';

const [ADDED, QUERIES, CHECKED, CLIENTS] = [10_000, 1024, 256, 256];
const device = 'cuda';

const { positionals, values: flags } = parseArgs({
  allowPositionals: true,
  options: {
    rows: { type: 'string', default: '1000000' },
    seconds: { type: 'string', default: '2' },
  },
});
const seconds = Number(flags.seconds);

const scratch = await mkdtemp(join(tmpdir(), 'tensorferry-'));
try {
  const path = positionals[0] ?? (await makeEmbeddings(Number(flags.rows)));
  const index = await VectorIndex.load(path, device);
  console.log(`Loaded ${index.size} x ${WIDTH} float16 from ${path}`);
  const server = await serve(index);
  try {
    await compare(path, index, server.address().port);
  } finally {
    server.close();
    index.dispose();
  }
} finally {
  await rm(scratch, { recursive: true });
}

async function makeEmbeddings(rows) {
  const path = join(scratch, 'embeddings.safetensors');
  await scope(() => save(path, { embeddings: randomVectors(rows, { seed: 1, device }) }));
  return path;
}

async function compare(path, index, port) {
  const added = randomVectors(ADDED, { seed: 2, device });
  const queries = randomVectors(QUERIES, { seed: 3, device });
  const values = queries.to('float32').toTypedArray();
  const rows = Array.from({ length: CHECKED }, (_, row) =>
    values.slice(row * WIDTH, (row + 1) * WIDTH),
  );
  const pytorch = await askPyTorch(path, { added, queries });

  await post(port, '/add', added.to('float32').toTypedArray());
  console.log(`Added ${ADDED} over HTTP, which makes ${index.size}`);

  const answers = await Promise.all(rows.map((query) => post(port, '/search', query)));
  deepStrictEqual(
    answers.map(({ ids }) => ids),
    pytorch.ids,
  );
  // Each size of batch has a scan of its own.
  for (const count of [1, 64, CHECKED]) {
    const { ids } = index.search(values.subarray(0, count * WIDTH));
    deepStrictEqual([...ids], pytorch.ids.slice(0, count).flat());
  }
  console.log(`The top ten of ${CHECKED} queries equal those of PyTorch ${pytorch.version}`);

  const table = {};
  for (const clients of [1, CLIENTS]) {
    const rate = await searchesPerSecond({ port, queries: rows, clients, seconds });
    table[`HTTP, ${clients} at once`] = { searchAsync: Math.round(rate) };
  }
  for (const [size, rate] of Object.entries(pytorch.rates)) {
    const batch = values.subarray(0, size * WIDTH);
    table[`${size} a call`] = {
      search: await queriesPerSecond(() => index.search(batch), size),
      searchAsync: await queriesPerSecond(() => index.searchAsync(batch), size),
      PyTorch: Math.round(rate),
    };
  }
  console.log('Queries a second:');
  console.table(table, ['search', 'searchAsync', 'PyTorch']);
}

async function askPyTorch(path, work) {
  const workPath = join(scratch, 'work.safetensors');
  await save(workPath, work);
  const script = fileURLToPath(new URL('pytorch.py', import.meta.url));
  const args = [script, path, workPath, CHECKED, seconds];
  const { stdout } = await promisify(execFile)(process.env.PYTHON || 'python3', args);
  return JSON.parse(stdout);
}

async function queriesPerSecond(search, queriesPerCall) {
  await search();
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  let calls = 0;
  for (; elapsed() < seconds; calls++) await search();
  return Math.round((calls * queriesPerCall) / elapsed());
}
