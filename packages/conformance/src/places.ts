// Where the bytes of a copy can lie, and the routes between those places.
import { mkdtemp, open, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Device, empty, fromBuffer, type Tensor, withDevice } from '@tensorferry/core';
import { skipUnless } from './check.js';
import type { Rig } from './rig.js';

export type Place = Device | 'pageable' | 'pinned' | 'file';

export interface Route {
  readonly name: string;
  readonly contract: string;
  /** The destination and the source. Skips the check if the backend has no such route. */
  ends(rig: Rig): readonly [Place, Place];
}

function pinned({ backend }: Rig): Place {
  skipUnless(backend?.allocator.pin, 'the backend has no Allocator.pin');
  return 'pinned';
}

export const UPLOAD: Route = {
  name: 'host to device',
  contract: 'CopyEngine.write copies exactly the bytes of the span to the offset',
  ends: ({ device }) => [device, 'pageable'],
};

export const DOWNLOAD: Route = {
  name: 'device to host',
  contract: 'CopyEngine.read copies exactly the bytes at the offset to the span',
  ends: ({ device }) => ['pageable', device],
};

export const WITHIN: Route = {
  name: 'within a device',
  contract: 'CopyEngine.copy copies exactly nbytes between the two offsets',
  ends: ({ device }) => [device, device],
};

export const TO_PEER: Route = {
  name: 'first device to second',
  contract: 'CopyEngine.copyPeer copies exactly nbytes from one device to the other',
  ends: (rig) => [rig.secondDevice(), rig.device],
};

const OTHER_TENSOR_ROUTES: readonly Route[] = [
  { ...UPLOAD, name: 'pinned host to device', ends: (rig) => [rig.device, pinned(rig)] },
  { ...DOWNLOAD, name: 'device to pinned host', ends: (rig) => [pinned(rig), rig.device] },
  TO_PEER,
  { ...TO_PEER, name: 'second device to first', ends: (rig) => [rig.device, rig.secondDevice()] },
  {
    ...UPLOAD,
    name: 'another backend to device',
    ends: (rig) => [rig.device, rig.foreignDevice()],
  },
  {
    ...DOWNLOAD,
    name: 'device to another backend',
    ends: (rig) => [rig.foreignDevice(), rig.device],
  },
];

/** Those with a tensor at each end. */
export const TENSOR_ROUTES: readonly Route[] = [WITHIN, UPLOAD, DOWNLOAD, ...OTHER_TENSOR_ROUTES];

export const ROUTES: readonly Route[] = [
  UPLOAD,
  DOWNLOAD,
  WITHIN,
  ...OTHER_TENSOR_ROUTES,
  { ...UPLOAD, name: 'file to device', ends: ({ device }) => [device, 'file'] },
  { ...DOWNLOAD, name: 'device to file', ends: ({ device }) => ['file', device] },
];

/** A new uint8 tensor with a copy of the bytes. */
export async function hold(
  rig: Rig,
  place: Exclude<Place, 'file'>,
  bytes: Uint8Array,
): Promise<Tensor> {
  if (place === 'pageable') return fromBuffer(new Uint8Array(bytes));
  if (place !== 'pinned') return rig.upload(bytes, place);
  const options = { dtype: 'uint8', pinned: true } as const;
  return withDevice(rig.device, () => empty([bytes.length], options)).copyFrom(fromBuffer(bytes));
}

/** Lends `use` a temporary file that holds the bytes, and returns what it holds afterwards. */
export async function withFile(
  bytes: Uint8Array,
  use: (fd: number) => Promise<unknown>,
): Promise<Uint8Array> {
  const folder = await mkdtemp(join(tmpdir(), 'tensorferry-conformance-'));
  try {
    const path = join(folder, 'bytes');
    await writeFile(path, bytes);
    const file = await open(path, 'r+');
    await use(file.fd).finally(() => file.close());
    return await readFile(path);
  } finally {
    await rm(folder, { recursive: true });
  }
}
