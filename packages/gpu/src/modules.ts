// Gets the kernels onto a device from the first supplier that works.
import type { ContextHandle, ModuleHandle } from './addon.js';
import type { Driver } from './driver.js';
import { GpuError, messageOf } from './errors.js';
import { compiledImages, type ImageSupplier, prebuiltImages } from './images.js';
import { type Steps, slow } from './session.js';
import type { Target } from './vendor.js';

export interface KernelStatus {
  /** Where the kernels come from, or why there are none and what to do about it. */
  readonly note: string;
}

export interface LoadedKernels extends KernelStatus {
  /** By the name of the unit. */
  readonly modules?: ReadonlyMap<string, ModuleHandle>;
}

export function loadKernels(
  driver: Driver,
  target: Target,
  context: ContextHandle,
): Steps<LoadedKernels> {
  return trySuppliers(driver, target, function* (supplier) {
    const modules = new Map<string, ModuleHandle>();
    for (const unit of supplier.units.toSorted()) {
      modules.set(unit, yield* slow('loadModule', context, yield* supplier.image(unit)));
    }
    return modules;
  });
}

/** What `loadKernels` is expected to say, found without a context. */
export function predictKernels(driver: Driver, target: Target): Steps<KernelStatus> {
  return trySuppliers(driver, target);
}

function* trySuppliers(
  driver: Driver,
  target: Target,
  load?: (supplier: ImageSupplier) => Steps<LoadedKernels['modules']>,
): Steps<LoadedKernels> {
  const obstacles: string[] = [];
  const prebuilt = driver.vendor.objectToImages ? [prebuiltImages] : [];
  for (const findSupplier of [...prebuilt, compiledImages]) {
    try {
      const supplier = yield* findSupplier(driver, target);
      const modules = load && (yield* load(supplier));
      const because = obstacles.map((obstacle) => `, because ${obstacle}`).join('');
      return { modules, note: `Kernels for ${target.architecture}: ${supplier.origin}${because}` };
    } catch (error) {
      // These are the device's troubles, which no other supplier would escape.
      if (error instanceof GpuError && (error.fatal || error.code === 'OUT_OF_MEMORY')) throw error;
      obstacles.push(messageOf(error));
    }
  }
  const note =
    `No kernels for ${target.architecture}, so casts, layout changes and fills take a slow path: ` +
    `${obstacles.join('; ')}. ${driver.vendor.compiler.cure}`;
  return { note };
}
