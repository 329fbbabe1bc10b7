// The two suppliers of GPU code. Each throws its reason if it cannot serve the target.
import { existsSync, readFileSync } from 'node:fs';
import { Compiler } from './compiler.js';
import type { Driver } from './driver.js';
import type { Steps } from './session.js';
import type { ImageManifest, Target } from './vendor.js';

export interface ImageSupplier {
  /** For the user. */
  readonly origin: string;
  readonly units: readonly string[];
  image(unit: string): Steps<Uint8Array>;
}

/** Steps that make no slow call. */
function* ready<Result>(result: Result): Steps<Result> {
  yield* [];
  return result;
}

export function prebuiltImages({ vendor }: Driver, target: Target): Steps<ImageSupplier> {
  const path = new URL(`${vendor.type}-images.json`, vendor.buildFolder);
  if (!existsSync(path)) throw new Error('none were compiled when the package was built');
  const manifest: ImageManifest = JSON.parse(readFileSync(path, 'utf8'));
  const objection = vendor.objectToImages?.(manifest, target);
  if (objection) throw new Error(objection);
  return ready({
    origin: `built ahead of time with toolkit ${manifest.toolkit}`,
    units: Object.keys(manifest.files),
    image: (unit) => ready(readFileSync(new URL(manifest.files[unit], vendor.buildFolder))),
  });
}

export function isPrebuilt(driver: Driver, target: Target): boolean {
  try {
    prebuiltImages(driver, target);
    return true;
  } catch {
    return false;
  }
}

export function* compiledImages(driver: Driver, target: Target): Steps<ImageSupplier> {
  const compiler = yield* Compiler.open(driver, target);
  const { units, headers } = compiler.library;
  return {
    origin: `compiled on first use by ${compiler.name} and ${compiler.cache.description}`,
    units: Object.keys(units),
    *image(unit) {
      const { image } = yield* compiler.compileCached({
        file: `${unit}.cu`,
        source: units[unit],
        headers,
      });
      return image;
    },
  };
}
