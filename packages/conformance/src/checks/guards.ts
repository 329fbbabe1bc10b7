// A tensor stays on its device, and every operation leaves the current device as it found it.
import {
  currentDevice,
  currentStream,
  type Device,
  emptyCache,
  fromBuffer,
  type Tensor,
  withDevice,
} from '@tensorferry/core';
import { type Check, during, ensureEqual, ensureRefused, skipUnless } from '../check.js';
import { ensureBytes } from '../elements.js';
import type { Mode } from '../mode.js';
import type { Rig } from '../rig.js';
import { TOO_MANY_BYTES } from './memory.js';

/** Runs `work` for each device while each is the current one, both to core and to the driver. */
export async function underEachCurrentDevice(
  rig: Rig,
  work: (device: Device, current: Device, mode: Mode) => Promise<void>,
): Promise<void> {
  const guard = rig.backend?.guard;
  const original = guard?.getDevice?.();
  try {
    for (const current of rig.devices) {
      for (const device of rig.devices) {
        guard?.setDevice?.(current.index);
        await during(
          () => `with tensors on ${device} while ${current} is current`,
          () => withDevice(current, () => rig.inEachMode((mode) => work(device, current, mode))),
        );
      }
    }
  } finally {
    if (original !== undefined) guard?.setDevice?.(original);
  }
}

/** One operation of each kind on `device`, with a call of `after` behind each. */
async function tour(rig: Rig, device: Device, mode: Mode, after: (operation: string) => void) {
  const other = rig.devices.find((each) => each !== device) ?? device;
  const bytes = rig.noise(24);
  const step = async (operation: string, result: Promise<Tensor>, home = device) => {
    const tensor = await result;
    after(operation);
    ensureEqual(`the device after ${operation}`, tensor.device, home);
    return tensor;
  };
  emptyCache(device);
  after('freeing');
  const uploaded = await step('an upload', mode.to(fromBuffer(bytes), { device, copy: true }));
  const cloned = await step('a flat copy', mode.to(uploaded, { copy: true }));
  const cast = await step('a cast', mode.to(cloned.flip(0), { dtype: 'int32' }));
  const away = await step(
    'a cast to a peer',
    mode.to(cast, { device: other, dtype: 'uint8' }),
    other,
  );
  const back = await step('a flat copy from a peer', mode.to(away, { device, copy: true }));
  await mode.fill(back.narrow(0, 0, 4), 7);
  after('a fill');
  await ensureRefused('a huge allocation', 'OUT_OF_MEMORY', () =>
    rig.blank(TOO_MANY_BYTES, device),
  );
  after('a failed allocation');
  const seen = await mode.read(back);
  after('a download');
  ensureBytes('the result', seen, bytes.toReversed().fill(7, 0, 4));
}

export const GUARD_CHECKS: readonly Check[] = [
  {
    name: "guards: an operation acts on its tensor's device",
    contract: 'Each call acts on the device that its arguments name, whichever is current',
    run: (rig) =>
      underEachCurrentDevice(rig, (device, current, mode) => {
        const stream = currentStream(current);
        return tour(rig, device, mode, (operation) => {
          ensureEqual(`the current device after ${operation}`, currentDevice(device.type), current);
          ensureEqual(`the current stream after ${operation}`, currentStream(device.type), stream);
        });
      }),
  },
  {
    name: "guards: the driver's current device is restored",
    contract: 'Only Guard.setDevice changes what Guard.getDevice returns',
    async run(rig) {
      const guard = rig.backend?.guard;
      skipUnless(guard?.getDevice, 'the backend has no Guard.getDevice');
      rig.secondDevice();
      await underEachCurrentDevice(rig, (device, { index }, mode) =>
        tour(rig, device, mode, (operation) =>
          ensureEqual(`getDevice() after ${operation}`, guard.getDevice?.(), index),
        ),
      );
    },
  },
];
