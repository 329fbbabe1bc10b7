// The two suppliers of GPU code. Each throws its reason if it cannot serve the target.
import { existsSync, readFileSync } from 'node:fs';
import { DiskCache } from './disk-cache.js';
import type { Driver } from './driver.js';
import { openFirst } from './libraries.js';
import { type Steps, slow } from './session.js';
import type { ImageManifest, KernelSource, Target } from './vendor.js';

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

export function* compiledImages(driver: Driver, target: Target): Steps<ImageSupplier> {
  const { vendor, settings, session } = driver;
  const { name, symbols, cure } = vendor.compiler;
  const paths = settings.compilerLibraries(target.driverVersion);
  const { handle, path } = yield* openFirst('openCompiler', { name, paths, symbols, cure });
  yield* checkArchitecture(driver, path, target);
  const compilerName = `${name} ${session.now.compilerVersion(handle).join('.')}`.trim();
  const options = vendor.compiler.options(target.architecture);
  const sourcePath = new URL(`${vendor.type}-source.json`, vendor.buildFolder);
  const { units, headers }: KernelSource = JSON.parse(readFileSync(sourcePath, 'utf8'));
  const cache = new DiskCache(settings.cacheFolder());
  return {
    origin: `compiled on first use by ${compilerName} and ${cache.describe()}`,
    units: Object.keys(units),
    *image(unit) {
      const key = [compilerName, target, options, headers, units[unit]];
      const cached = cache.read(key);
      if (cached) return cached;
      const image = yield* slow('compile', handle, `${unit}.cu`, units[unit], headers, options);
      cache.write(key, image);
      return image;
    },
  };
}

function* checkArchitecture(driver: Driver, compilerPath: string, target: Target): Steps<void> {
  const { name: compilerName, codeGenerator, cure } = driver.vendor.compiler;
  if (!codeGenerator) return;
  const { name, symbols, targetName } = codeGenerator;
  const paths = codeGenerator.libraries(compilerPath, target.driverVersion);
  const { handle } = yield* openFirst('openCodeGenerator', { name, paths, symbols, cure });
  if (!driver.session.now.targets(handle).includes(targetName(target.architecture))) {
    throw new Error(`${compilerName} (${compilerPath}) does not know this GPU`);
  }
}
