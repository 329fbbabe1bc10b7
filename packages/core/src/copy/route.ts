// Chooses how a planned copy travels. Nothing here moves or allocates anything.
import { pinnedPool } from '../memory/pinned.js';
import { DeviceEnd, type End, FileEnd, HostEnd } from './ends.js';
import { Cut, fewestBytes, likeDestination, likeSource, type Packing } from './packing.js';
import type { Plan } from './plan.js';
import { SLOT_BYTES, SLOTS } from './ring.js';

/** A plan with its two ends, whose origins are the plan's index 0. */
export interface Leg {
  readonly dst: End;
  readonly src: End;
  readonly plan: Plan;
}

export type Route =
  /** One call: on the host, within a device, or between peers. */
  | { readonly kind: 'direct' }
  /** Packed on one device, sent flat, and unpacked on another of the same backend. */
  | { readonly kind: 'peer'; readonly cut: Cut }
  /** The host end's own memory is the wire. */
  | { readonly kind: 'unstaged'; readonly cut: Cut }
  /** In chunks, through the ring. */
  | { readonly kind: 'staged'; readonly cut: Cut }
  /** Neither end can rearrange, so the host does, a window at a time. */
  | { readonly kind: 'windows' };

/** Bounds scratch memory, and how long an abort or a progress report takes. */
const UNSTAGED_BYTES = 64 * 2 ** 20;
const SMALLEST_CHUNK = 2 ** 20;

export const isDirect = ({ dst, src, plan }: Leg): boolean =>
  dst instanceof HostEnd
    ? src instanceof HostEnd
    : dst instanceof DeviceEnd && src instanceof DeviceEnd && dst.reaches(src, plan);

/** Small enough that a transfer of `totalBytes` keeps the host and the link busy together. */
const chunkBytesFor = (totalBytes: number): number =>
  Math.min(Math.max(2 ** Math.ceil(Math.log2(totalBytes / SLOTS)), SMALLEST_CHUNK), SLOT_BYTES);

/** `totalBytes` is the size of the whole transfer that the leg is part of. */
export function chooseRoute(leg: Leg, totalBytes: number): Route {
  if (isDirect(leg)) return { kind: 'direct' };
  const { dst, src } = leg;
  const peers = arePeers(dst, src);
  for (const packing of packings(leg)) {
    const whole = new Cut(leg.plan, packing, UNSTAGED_BYTES);
    if (!endsAccept(leg, whole)) continue;
    if (peers) return { kind: 'peer', cut: whole };
    const packs = whole.boxes.some(({ pack }) => !pack.flat);
    const unpacks = whole.boxes.some(({ unpack }) => !unpack.flat);
    if ((!packs && isWireFor(src, dst)) || (!unpacks && isWireFor(dst, src))) {
      return { kind: 'unstaged', cut: whole };
    }
    const chunkBytes = chunkBytesFor(totalBytes);
    const cut =
      whole.boxes[0].nbytes <= chunkBytes ? whole : new Cut(leg.plan, packing, chunkBytes);
    if (endsAccept(leg, cut)) return { kind: 'staged', cut };
  }
  return { kind: 'windows' };
}

/** Best first: the fewest bytes on the link, rearranged by a device, which is the faster side. */
const packings = ({ dst, src, plan }: Leg): Packing[] => [
  fewestBytes(plan, dst instanceof DeviceEnd && !(src instanceof DeviceEnd) ? 'src' : 'dst'),
  likeSource(plan),
  likeDestination(plan),
];

const endsAccept = ({ dst, src }: Leg, { boxes }: Cut): boolean =>
  boxes.every(({ pack, unpack }) => src.accepts(pack) && dst.accepts(unpack));

const arePeers = (dst: End, src: End): boolean =>
  dst instanceof DeviceEnd &&
  src instanceof DeviceEnd &&
  dst.driver !== src.driver &&
  dst.driver.backend === src.driver.backend &&
  src.driver.backend.copyEngine.copyPeer !== undefined;

/** Whether `other` can reach the memory of `end` as fast as it could reach the ring. */
function isWireFor(end: End, other: End): boolean {
  if (!(end instanceof HostEnd)) return false;
  if (other instanceof FileEnd) return true;
  const pool = other instanceof DeviceEnd ? pinnedPool(other.driver) : undefined;
  return pool === undefined || pool === end.memory.pool;
}
