// Finds the weights among the files of a model as it was downloaded.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { FORMAT_NAMES, type FormatName } from '../format.js';
import { extensionsOf } from '../formats.js';
import { invalid, quote } from '../messages.js';
import { INDEX_SUFFIX, SHARD_NAME } from './index-file.js';

/** In the order that transformers and diffusers look for them. */
const USUAL_NAMES = [
  'model.safetensors',
  'diffusion_pytorch_model.safetensors',
  'pytorch_model.bin',
  'diffusion_pytorch_model.bin',
];

/** What the Trainer leaves beside the weights. */
const NOT_WEIGHTS = /^(\.|training_args\.|optimizer\.|scheduler\.|scaler\.|rng_state)/;

/** Such as `model.safetensors.index.fp16.json`. */
const VARIANT_INDEX = /\.index\..*json$/;

const LISTED = 8;

export async function findWeights(folder: string, allowed: readonly FormatName[]): Promise<string> {
  const files = new Set((await readdir(folder)).sort());
  const stems = [...files].map((name) =>
    name.endsWith(INDEX_SUFFIX) ? name.slice(0, -INDEX_SUFFIX.length) : name,
  );
  const models = [...new Set(stems)].filter((name) => !NOT_WEIGHTS.test(name));
  const candidates = FORMAT_NAMES.filter((format) => allowed.includes(format))
    .map(extensionsOf)
    .map((ends) => models.filter((name) => ends.some((end) => name.toLowerCase().endsWith(end))));
  const wholes = candidates.map((names) => names.filter((name) => !SHARD_NAME.test(name)));
  const usual = USUAL_NAMES.find((name) => wholes.some((names) => names.includes(name)));
  const found = usual ? [usual] : (wholes.find((names) => names.length > 0) ?? []);
  // A whole file comes before an index of the same name, as in transformers.
  const plain = found.map((name) => (files.has(name) ? name : name + INDEX_SUFFIX));
  const shards = candidates.flat();
  const variants = shards.length > 0 ? [...files].filter(isVariantIndex) : [];
  const paths = plain.length > 0 ? plain : variants;
  if (paths.length === 1) return join(folder, paths[0]);
  if (paths.length > 1) throw invalid(`this folder has several models; name one of ${list(paths)}`);
  if (shards.length > 0) {
    throw invalid(
      `this folder has shards but no index; download it, or load ${list(shards)} apart`,
    );
  }
  throw invalid(`this folder has no ${allowed.join(', ')} file; name the file or its subfolder`);
}

const isVariantIndex = (name: string) => VARIANT_INDEX.test(name) && !NOT_WEIGHTS.test(name);

const list = (names: readonly string[]) =>
  names.slice(0, LISTED).map(quote).join(', ') + (names.length > LISTED ? ', …' : '');
