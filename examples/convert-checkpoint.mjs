// Loads a checkpoint on the best device, changes its dtype and layout there, reads it back and
// saves it.
//   node examples/convert-checkpoint.mjs [IN.safetensors [OUT.safetensors]]
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { device, load, save, synchronizeAsync } from 'tensorferry';
import { saveSample } from './sample-checkpoint.mjs';

const WIDE_FLOATS = ['float16', 'float32', 'float64'];

// `npm start` moves to the package's folder, and leaves the user's in INIT_CWD.
const [input, output] = process.argv
  .slice(2)
  .map((arg) => resolve(process.env.INIT_CWD ?? '', arg));
const scratch = await mkdtemp(join(tmpdir(), 'tensorferry-'));
try {
  const source = input ?? (await saveSample(join(scratch, 'sample.safetensors')));
  await convertCheckpoint(source, output ?? join(scratch, 'converted.safetensors'));
  console.log(output ? `Saved ${output}` : 'To keep the result: npm start -- IN OUT.safetensors');
} catch (error) {
  if (!error.code) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
} finally {
  await rm(scratch, { recursive: true });
}

async function convertCheckpoint(source, target) {
  const best = device('auto');
  await synchronizeAsync(best);
  console.log(`Converting ${source} on ${best}`);

  let step = startStep('load');
  const { tensors, metadata } = await load(source, { device: best });
  await step.finish(best, tensors);

  step = startStep('to bfloat16 and a new layout');
  const converted = new Map();
  for (const [name, tensor] of tensors) {
    converted.set(name, await convert(tensor));
    tensor.dispose();
  }
  await step.finish(best, converted);

  step = startStep('read back, row-major');
  const onHost = new Map();
  for (const [name, tensor] of converted) {
    onHost.set(
      name,
      await tensor.toAsync({ device: 'cpu', memoryFormat: 'contiguous', copy: true }),
    );
  }
  await step.finish(best, onHost);

  step = startStep('save and flush');
  await save(target, converted, { metadata });
  await step.finish(best, converted);

  for (const tensor of converted.values()) tensor.dispose();
  await checkSaved(target, onHost);
}

/** Only the order in memory changes, so the saved file is still the same model. */
async function convert(tensor) {
  const dtype = WIDE_FLOATS.includes(tensor.dtype) ? 'bfloat16' : tensor.dtype;
  if (tensor.shape.length === 4) return tensor.toAsync({ dtype, memoryFormat: 'channels_last' });
  if (tensor.shape.length !== 2) return tensor.toAsync(dtype);
  const transposed = await tensor.transpose(0, 1).toAsync({ dtype, memoryFormat: 'contiguous' });
  const columnMajor = transposed.transpose(0, 1).retain();
  transposed.dispose();
  return columnMajor;
}

async function checkSaved(path, expected) {
  const saved = await load(path);
  for (const [name, tensor] of expected) {
    if (Buffer.compare(saved.tensors.get(name).toBytes(), tensor.toBytes()) !== 0) {
      throw new Error(`${JSON.stringify(name)} was saved differently from how it was read back`);
    }
    tensor.dispose();
  }
  saved.dispose();
  console.log(`The ${expected.size} saved tensors equal those read back.`);
}

function startStep(name) {
  const start = performance.now();
  return {
    /** Waits for the device, and prints the rate at which the step produced `tensors`. */
    async finish(busy, tensors) {
      await synchronizeAsync(busy);
      const ms = performance.now() - start;
      const bytes = [...tensors.values()].reduce((total, { nbytes }) => total + nbytes, 0);
      const figures = Object.entries({ MiB: bytes / 2 ** 20, ms, 'GB/s': bytes / ms / 1e6 });
      const columns = figures.map(([unit, value]) => `${value.toFixed(1).padStart(9)} ${unit}`);
      console.log(`  ${name.padEnd(28)}${columns.join('')}`);
    },
  };
}
