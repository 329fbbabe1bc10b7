// Memory and streams as other libraries, workers and processes know them.
import type { DLPackSupport, Interop, IpcSupport, Keeper } from '@tensorferry/core';
import type { EventId, KeeperFields, StreamId } from './addon.js';
import type { Driver } from './driver.js';
import { GpuError } from './errors.js';
import type { Vendor } from './vendor.js';

const IPC_HANDLE_BYTES = 64;

const toKeeper = ([take, release, argument]: KeeperFields): Keeper => ({ take, release, argument });

export function createInterop(driver: () => Driver, vendor: Vendor): Interop<number, StreamId> {
  const calls = () => driver().session.now;
  const contextOf = (device: number) => driver().device(device).context;
  const dlpack: DLPackSupport<EventId> = {
    ...vendor.dlpack,
    holdBack: (device, stream, event) => calls().holdBack(contextOf(device), stream, event),
    synchronize: (device) => calls().synchronizeContext(contextOf(device)),
    synchronizeAsync: (device) => driver().session.later('synchronizeContext', contextOf(device)),
  };
  const ipc: IpcSupport<number> = {
    handleOf: (device, segment) => calls().exportMemory(contextOf(device), segment),
    open(device, handle) {
      if (handle.length !== IPC_HANDLE_BYTES) {
        const problem = `a handle has ${IPC_HANDLE_BYTES} bytes, not ${handle.length}`;
        throw new GpuError('INVALID_ARGUMENT', problem, { cure: 'pass it on unchanged' });
      }
      const context = contextOf(device);
      try {
        const { ipcOpenFlags } = vendor.constants;
        const [address, nbytes, ...keeper] = calls().openMemory(context, handle, ipcOpenFlags);
        return { address, nbytes, keeper: toKeeper(keeper) };
      } catch (error) {
        throw blameHandle(error);
      }
    },
  };
  return {
    addressOf: (segment) => segment,
    segmentAt: (_device, address) => address,
    streamAddress: (stream) => calls().streamHandle(stream),
    ordinalOf: (device) => driver().device(device).ordinal,
    enter(device) {
      const previous = calls().enterContext(contextOf(device));
      return () => calls().restoreContext(driver().handle, previous);
    },
    keep: (_device, segment) => toKeeper(calls().keep(segment)),
    keepPinned: (_device, { address }) => toKeeper(calls().keepPinned(address)),
    dlpack,
    ipc,
  };
}

/** Drivers refuse a stale or foreign handle with any of several statuses. */
function blameHandle(error: unknown): unknown {
  if (!(error instanceof GpuError) || error.fatal) return error;
  if (error.code !== 'DEVICE_FAULT' && error.code !== 'INVALID_ARGUMENT') return error;
  const cure =
    'the exporter must be another process on this machine, and still have the tensor; ' +
    'between threads, use share()';
  return new GpuError('INVALID_ARGUMENT', error.message, { status: error.status, cure });
}
