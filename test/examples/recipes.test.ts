// docs/recipes.md, with the real libraries and the built package.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { full, tensor } from 'tensorferry';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { root } from '../../scripts/workspace.mjs';

const examples = join(root, 'examples');
const model = join(examples, 'image-pipeline/textures.onnx');
const require = createRequire(join(examples, 'package.json'));
const sharp = require('sharp');
const ort = require('onnxruntime-node');

const page = readFileSync(join(root, 'docs/recipes.md'), 'utf8');
const [fromSharp, toSharp, borrowing, lending] = Array.from(
  page.matchAll(/```js\n(.*?)```/gs),
  ([, code]) => code,
);
const folder = mkdtempSync(join(tmpdir(), 'recipes-'));
const raw = { height: 224, width: 224, channels: 3 };
const pixels = new Uint8Array(224 * 224 * 3).map((_, at) => at % 251);

beforeAll(() => {
  symlinkSync(join(examples, 'node_modules'), join(folder, 'node_modules'));
  copyFileSync(model, join(folder, 'model.onnx'));
});
afterAll(() => rmSync(folder, { recursive: true }));

/** Runs a recipe, and gives the value that an expression has at its end. */
function run(recipe, expression = 'null') {
  const input = `${recipe}\nconsole.log(JSON.stringify(${expression}));`;
  const options = { cwd: folder, input, encoding: 'utf8', maxBuffer: 2 ** 24 } as const;
  const printed = execFileSync(process.execPath, ['--input-type=module'], options);
  return JSON.parse(printed.trimEnd().split('\n').at(-1));
}

test.for([
  ['colour', (image) => image, (at, channel) => pixels[3 * at + channel]],
  ['transparent', (image) => image.ensureAlpha(1), (at, channel) => pixels[3 * at + channel]],
  ['grey', (image) => image.extractChannel(0), (at) => pixels[3 * at]],
])('a %s image from sharp is normalised', async ([, change, pixelAt]) => {
  await change(sharp(pixels, { raw })).toFile(join(folder, 'photo.png'));
  const [planes, mean, std] = run(fromSharp, '[image.view([3, -1]).toArray(), mean, std]');
  const errors = planes.flatMap((plane, channel) =>
    plane.map((value, at) => value - (pixelAt(at, channel) / 255 - mean[channel]) / std[channel]),
  );
  expect(errors).toHaveLength(pixels.length);
  expect(errors.filter((error) => !(Math.abs(error) < 1e-6))).toEqual([]);
});

test('sharp encodes a tensor, rounded to nearest', async () => {
  run(toSharp);
  const image = sharp(join(folder, 'grey.png')).raw();
  const { data, info } = await image.toBuffer({ resolveWithObject: true });
  expect(info).toMatchObject({ height: 48, width: 64, channels: 3 });
  expect(new Set(data)).toEqual(new Set([128]));
});

// A red of 2 over a blue of 0.5 is a tint of 1.5 in each of a filter's four pixels.
const tinted = (recipe) => recipe.replace(/const input = .*/, '$&\ninput.select(1, 0).fill(2);');
const TINT = [0, 0, 0, 6];

test("onnxruntime's output is borrowed", () => {
  const shared = '(output.fill(7), scores.data[0])';
  expect(run(tinted(borrowing), `[output.toArray(), ${shared}]`)).toEqual([[TINT, TINT], 7]);
});

test('onnxruntime writes into a tensor', () => {
  expect(run(tinted(lending), 'output.toArray()')).toEqual([TINT, TINT]);
});

test('a write during a run reaches onnxruntime through data(), but not through withData', async () => {
  const session = await ort.InferenceSession.create(model);
  const input = tensor([2, 0, 0.5]).view([1, 3, 1, 1]).expand([1, 3, 2, 2]).contiguous();
  const score = async (values) => {
    const { scores } = await session.run({ images: new ort.Tensor(values, input.shape) });
    return [...scores.data];
  };

  const guarded = input.withData('read', score);
  await input.fillAsync(0);
  expect(await guarded).toEqual(TINT);

  const unguarded = score(input.data());
  input.select(1, 0).copyFrom(full([1], 1));
  expect(await unguarded).toEqual([0, 0, 0, 4]);
  await session.release();
});
