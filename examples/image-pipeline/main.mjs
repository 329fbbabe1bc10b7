// Labels images by their texture, and checks the scores against plain JavaScript.
//   node examples/image-pipeline/main.mjs [IMAGE...]     with no images, it makes its own
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { deviceAsync } from 'tensorferry';
import { LABELS } from './model.mjs';
import { scoreImages } from './pipeline.mjs';
import { referenceScores } from './reference.mjs';
import { writeSamples } from './samples.mjs';

// The model sums 12,544 responses in float32.
const TOLERANCE = 1e-3;

const given = process.argv.slice(2);
const scratch = await mkdtemp(join(tmpdir(), 'tensorferry-'));
try {
  await labelImages(given.length > 0 ? given : await writeSamples(scratch));
} finally {
  await rm(scratch, { recursive: true });
}

async function labelImages(paths) {
  const device = await deviceAsync('auto');
  const start = performance.now();
  const results = await scoreImages(paths, device);
  const milliseconds = Math.round(performance.now() - start);

  let agreed = 0;
  for (const { path, scores, problem } of results) {
    const name = JSON.stringify(basename(path));
    if (problem) {
      console.error(`${name}: ${JSON.stringify(problem)}`);
      continue;
    }
    console.log(`${name}: ${LABELS[scores.indexOf(Math.max(...scores))]}`);
    const expected = await referenceScores(path);
    const isClose = (score, at) => Math.abs(score - expected[at]) <= TOLERANCE * (1 + expected[at]);
    if (scores.every(isClose)) agreed++;
    else console.error(`${name}: scored ${scores}, but plain JavaScript gives ${expected}`);
  }
  console.log(`Batched on ${device}, in ${milliseconds} ms with the workers' start`);
  console.log(`${agreed} of ${paths.length} images agree with plain JavaScript`);
  if (agreed < paths.length) process.exitCode = 1;
}
