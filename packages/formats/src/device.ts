import { type Device, type DeviceLike, emptyAll } from '@tensorferry/core';

/** `deviceAsync` would also wait for the device's kernels, which most loads do not need. */
export async function deviceOf(device: DeviceLike): Promise<Device> {
  using probe = (await emptyAll([{ shape: [0], dtype: 'uint8', device }]))[0];
  return probe.device;
}
