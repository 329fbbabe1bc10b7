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

export interface WireRoute {
  /**
   * `peer`: sent flat between two devices of one backend.
   * `unstaged`: the host end's own memory is the wire.
   * `staged`: in chunks, through the ring.
   */
  readonly kind: 'peer' | 'unstaged' | 'staged';
  readonly cut: Cut;
  /** Whether each end must rearrange, or can move its bytes as they are. */
  readonly packs: boolean;
  readonly unpacks: boolean;
}

export type Route =
  /** One call: on the host, within a device, or between peers. */
  | { readonly kind: 'direct' }
  | WireRoute
  /** Neither end can rearrange, so the host does, a window at a time. */
  | { readonly kind: 'windows' };

/** Bounds scratch memory, and how long an abort or a progress report takes. */
const UNSTAGED_BYTES = 64 * 2 ** 20;
/** For ends that work on the calling thread, as a backend with no streams does. */
const UNQUEUED_BYTES = 4 * 2 ** 20;
/** Many of these are under way at once. */
const FILE_BYTES = 16 * 2 ** 20;
const SMALLEST_CHUNK = 2 ** 20;

export const isDirect = ({ dst, src, plan }: Leg): boolean =>
  dst instanceof HostEnd
    ? src instanceof HostEnd
    : dst instanceof DeviceEnd && src instanceof DeviceEnd && dst.reaches(src, plan);

/** Small enough that a transfer of `totalBytes` keeps the host and the link busy together. */
export const chunkBytesFor = (totalBytes: number): number =>
  Math.min(Math.max(2 ** Math.ceil(Math.log2(totalBytes / SLOTS)), SMALLEST_CHUNK), SLOT_BYTES);

export function chooseRoute(leg: Leg, largestChunk: number): Route {
  if (isDirect(leg)) return { kind: 'direct' };
  const { dst, src, plan } = leg;
  const scratchBytes = Math.min(largestPiece(dst), largestPiece(src));
  const chunkBytes = Math.min(largestChunk, scratchBytes);
  const peers = arePeers(dst, src);
  const [srcIsWire, dstIsWire] = [isWireFor(src, dst), isWireFor(dst, src)];
  for (const packing of packings(leg)) {
    const whole =
      (peers || srcIsWire || dstIsWire) && wireFor(leg, new Cut(plan, packing, scratchBytes));
    if (whole) {
      if (peers) return { kind: 'peer', ...whole };
      const { packs, unpacks, cut } = whole;
      const asIs = (srcIsWire && !packs) || (dstIsWire && !unpacks);
      if (asIs && needsNoPadding(dst, cut) && needsNoPadding(src, cut))
        return { kind: 'unstaged', ...whole };
    }
    const chunked = wireFor(leg, new Cut(plan, packing, chunkBytes));
    if (chunked) return { kind: 'staged', ...chunked };
  }
  return { kind: 'windows' };
}

/** Best first: the fewest bytes on the link, rearranged by a device, which is the faster side. */
const packings = ({ dst, src, plan }: Leg): Packing[] => [
  fewestBytes(plan, dst instanceof DeviceEnd && !(src instanceof DeviceEnd) ? 'src' : 'dst'),
  likeSource(plan),
  likeDestination(plan),
];

/** What each end must do for a cut, if both can. */
function wireFor({ dst, src }: Leg, cut: Cut): Omit<WireRoute, 'kind'> | undefined {
  const packs = !movesAsIs(src, cut, 'src');
  const unpacks = !movesAsIs(dst, cut, 'dst');
  const possible = cut.boxes.every(
    ({ pack, unpack }) => (!packs || canRun(src, pack)) && (!unpacks || canRun(dst, unpack)),
  );
  return possible ? { cut, packs, unpacks } : undefined;
}

function movesAsIs(end: End, cut: Cut, side: 'dst' | 'src'): boolean {
  if (!cut.boxes.every(({ pack, unpack }) => (side === 'src' ? pack : unpack).flat)) return false;
  if (!(end instanceof DeviceEnd)) return true;
  const { alignment } = end;
  return (
    end.offset % alignment === 0 && needsNoPadding(end, cut) && cut.keepsAlignment(side, alignment)
  );
}

const needsNoPadding = (end: End, { boxes }: Cut): boolean =>
  !(end instanceof DeviceEnd) || boxes.every(({ nbytes }) => nbytes % end.alignment === 0);

export const canRun = (end: End, plan: Plan): boolean =>
  end instanceof HostEnd || (end instanceof DeviceEnd && plan.kernelOn(end.driver) !== undefined);

function largestPiece(end: End): number {
  if (end instanceof HostEnd) return UNSTAGED_BYTES;
  if (end instanceof FileEnd) return end.medium.onThisThread ? UNQUEUED_BYTES : FILE_BYTES;
  const segmentBytes = 2 ** Math.floor(Math.log2(end.driver.limits.maxSegmentBytes));
  return Math.min(end.lane.hasStream ? UNSTAGED_BYTES : UNQUEUED_BYTES, segmentBytes);
}

const arePeers = (dst: End, src: End): boolean =>
  dst instanceof DeviceEnd &&
  src instanceof DeviceEnd &&
  dst.driver !== src.driver &&
  dst.driver.backend === src.driver.backend &&
  src.driver.backend.copyEngine.copyPeer !== undefined &&
  src.alignment === 1;

/** Whether `other` can reach the memory of `end` as fast as it could reach the ring. */
function isWireFor(end: End, other: End): boolean {
  if (!(end instanceof HostEnd)) return false;
  if (!(other instanceof DeviceEnd)) return true;
  const pool = pinnedPool(other.driver);
  return pool === undefined || pool === end.memory.pool;
}
