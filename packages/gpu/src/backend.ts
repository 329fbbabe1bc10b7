// The backend contract on a vendor's driver. A segment is its device address.
import type { Allocator, Backend, Streams } from '@tensorferry/core';
import type { EventId, StreamId } from './addon.js';
import { createCopyEngine } from './copy-engine.js';
import { Driver } from './driver.js';
import { isFatal } from './errors.js';
import { createInterop } from './interop.js';
import { type Steps, slow } from './session.js';
import { Settings } from './settings.js';
import { createKernels } from './user-kernels/index.js';
import type { Environment, Vendor } from './vendor.js';

export type GpuBackend = Backend<number, StreamId, EventId>;

/** Loads the addon the first time. */
type GetDriver = () => Driver;

/** Loads nothing and reads no setting until the backend is first used. */
export function createGpuBackend(
  vendor: Vendor,
  environment: Environment = process.env,
): GpuBackend {
  let loaded: Driver | undefined;
  const driver = () => {
    loaded ??= new Driver(vendor, new Settings(vendor, environment));
    return loaded;
  };
  return {
    type: vendor.type,
    apiVersion: 1,
    allocator: createAllocator(driver, vendor),
    copyEngine: createCopyEngine(driver),
    kernels: createKernels(driver),
    interop: createInterop(driver, vendor),
    // There is no current device: each native call binds its own context and puts the old one back.
    guard: { deviceCount: () => driver().devices.length, streams: createStreams(driver, vendor) },
    async prepare(device) {
      await driver().session.runLater(driver().start());
      if (device !== undefined) await driver().device(device).prepare();
    },
    async prepareFlat(device) {
      await driver().session.runLater(driver().start());
      await driver().device(device).prepareFlat();
    },
    describe() {
      const { devices, version } = driver();
      return {
        devices: devices.map((device) => device.describe()),
        notes: [
          `The ${vendor.driver.name} supports ${vendor.driver.formatVersion(version)}`,
          ...new Set(devices.map((device) => device.kernelStatus().note)),
        ],
      };
    },
  };
}

function createAllocator(driver: GetDriver, { constants }: Vendor): Allocator<number> {
  function* openContext(device: number): Steps<number> {
    yield* driver().start();
    return yield* driver().device(device).open();
  }
  function* allocate(device: number, nbytes: number): Steps<number> {
    return yield* slow('allocate', yield* openContext(device), nbytes);
  }
  function* pin(device: number, address: number, nbytes: number): Steps<void> {
    yield* slow('pin', yield* openContext(device), address, nbytes, constants.portablePin);
  }
  const now = <Result>(steps: Steps<Result>) => driver().session.runNow(steps);
  const later = async <Result>(steps: Steps<Result>) => driver().session.runLater(steps);
  return {
    allocate: (device, nbytes) => now(allocate(device, nbytes)),
    allocateAsync: (device, nbytes) => later(allocate(device, nbytes)),
    free: (_device, segment) => release(() => driver().session.now.free(segment)),
    pin: (device, { address, nbytes }) => now(pin(device, address, nbytes)),
    pinAsync: (device, { address, nbytes }) => later(pin(device, address, nbytes)),
    unpin: (_device, { address }) => release(() => driver().session.now.unpin(address)),
    memoryInfo(device) {
      const [free, total] = driver().session.now.memoryInfo(driver().device(device).context);
      return { free, total };
    },
  };
}

/** A lost device takes nothing back, and that must not stop the caller from cleaning up. */
function release(giveBack: () => void): void {
  try {
    giveBack();
  } catch (error) {
    if (!isFatal(error)) throw error;
  }
}

function createStreams(driver: GetDriver, { constants }: Vendor): Streams<StreamId, EventId> {
  const calls = () => driver().session.now;
  const contextOf = (device: number) => driver().device(device).context;
  return {
    createStream: (device) => calls().createStream(contextOf(device), constants.nonBlockingStream),
    synchronizeStream: (stream) => calls().synchronizeStream(stream),
    createEvent: (device, timing) =>
      calls().createEvent(contextOf(device), timing ? 0 : constants.untimedEvent),
    destroyEvent: (event) => calls().destroyEvent(event),
    record: (event, stream) => calls().record(event, stream),
    wait: (stream, event) => calls().wait(stream, event),
    query: (event) => calls().query(event),
    synchronizeEvent: (event) => calls().synchronizeEvent(event),
    whenDone: (event) => driver().session.later('whenDone', event),
    elapsed: (earlier, later) => calls().elapsed(earlier, later),
  };
}
