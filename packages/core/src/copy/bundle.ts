// Small copies between the same two places travel together: all are packed onto one wire, which is
// sent once and unpacked in few calls.
import type { HostSpan } from '../contract/backend.js';
import { roundUp } from '../memory/pool.js';
import { hostSpan } from '../memory/segments.js';
import type { Wait } from '../order/task.js';
import { DeviceEnd, type End, FileEnd, HostEnd } from './ends.js';
import { DeviceCopies, HostCopies, isRows } from './many.js';
import { Cut, likeDestination, likeSource } from './packing.js';
import type { Plan } from './plan.js';
import { canRun, type Leg } from './route.js';

/** A larger copy costs more than the calls that it needs alone. */
const LARGEST_MEMBER = 256 * 1024;
/** Bounds how long one bundle keeps the event loop. */
const MOST_MEMBERS = 256;
const MOST_WITH_LARGE = 16;
const MOST_ON_THIS_THREAD = 2 ** 20;
/** Reading past this much of a file costs less than another call. */
const CHEAP_GAP = 4096;
/** Suits the widest element, and the widest access. */
const WIRE_ALIGNMENT = 16;

interface Member {
  readonly leg: Leg;
  /** Where on the wire it starts. */
  readonly at: number;
  readonly pack: Plan;
  readonly unpack: Plan;
}

export class Bundle {
  readonly first: Leg;
  readonly members: Member[] = [];
  /** Within the host or within one device, where no wire is needed. */
  readonly direct: boolean;
  nbytes = 0;
  readonly #capacity: number;
  /** Its members then share only the wire, and each crosses the link by itself. */
  #hasLarge = false;

  constructor(first: Leg, capacity: number) {
    this.first = first;
    this.direct = placeOf(first.dst) === placeOf(first.src);
    const isSlow = isOnThisThread(first.dst) || isOnThisThread(first.src);
    this.#capacity = isSlow ? Math.min(capacity, MOST_ON_THIS_THREAD) : capacity;
  }

  /** The legs from `start` on that can travel together, if that is more than one. */
  static from(legs: readonly Leg[], start: number, capacity: number): Bundle | undefined {
    const first = legs[start];
    if (start + 1 === legs.length || !takesBundles(first.dst) || !takesBundles(first.src)) {
      return undefined;
    }
    const bundle = new Bundle(first, capacity);
    const end = Math.min(legs.length, start + MOST_MEMBERS);
    for (let index = start; index < end && bundle.#admit(legs[index]); ) index++;
    return bundle.members.length > 1 ? bundle : undefined;
  }

  copyDirectly(): Wait {
    if (this.first.dst instanceof HostEnd) {
      const copies = new HostCopies();
      for (const { leg } of this.members) {
        copies.add((leg.dst as HostEnd).address, (leg.src as HostEnd).address, leg.plan);
      }
      return copies.start();
    }
    const copies = new DeviceCopies();
    for (const { leg } of this.members) {
      copies.add(leg.dst as DeviceEnd, 0, leg.src as DeviceEnd, 0, leg.plan);
    }
    copies.submit();
    return undefined;
  }

  /** Packs a host source straight onto the wire. */
  packOnHost(wire: HostSpan): Wait {
    const copies = new HostCopies();
    for (const { leg, at, pack } of this.members) {
      copies.add(wire.address + at, (leg.src as HostEnd).address, pack);
    }
    return copies.start();
  }

  unpackOnHost(wire: HostSpan): Wait {
    const copies = new HostCopies();
    for (const { leg, at, unpack } of this.members) {
      copies.add((leg.dst as HostEnd).address, wire.address + at, unpack);
    }
    return copies.start();
  }

  packOnDevice(wire: DeviceEnd): void {
    const copies = new DeviceCopies();
    for (const { leg, at, pack } of this.members) {
      copies.add(wire, at, leg.src as DeviceEnd, 0, pack);
    }
    copies.submit();
  }

  unpackOnDevice(wire: DeviceEnd): void {
    const copies = new DeviceCopies();
    for (const { leg, at, unpack } of this.members) {
      copies.add(leg.dst as DeviceEnd, 0, wire, at, unpack);
    }
    copies.submit();
  }

  /** Queues the work that fills the wire from a device. */
  download(wire: HostSpan): void {
    const scratch = (this.first.src as DeviceEnd).scratch as DeviceEnd;
    if (this.#hasLarge) {
      for (const member of this.members) crossAlone('send', member, wire, scratch);
      return;
    }
    this.packOnDevice(scratch);
    scratch.send(wire, 0);
  }

  upload(wire: HostSpan): undefined {
    const scratch = (this.first.dst as DeviceEnd).scratch as DeviceEnd;
    if (this.#hasLarge) {
      for (const member of this.members) crossAlone('receive', member, wire, scratch);
      return;
    }
    scratch.receive(wire, 0);
    this.unpackOnDevice(scratch);
  }

  #admit(leg: Leg): boolean {
    const { dst, src, plan } = leg;
    const bytes = plan.count * Math.max(plan.dstWidth, plan.srcWidth);
    const hasLarge = this.#hasLarge || bytes > LARGEST_MEMBER;
    if (hasLarge && !(needsFullSlots(leg) && this.members.length < MOST_WITH_LARGE)) return false;
    if (placeOf(dst) !== placeOf(this.first.dst) || placeOf(src) !== placeOf(this.first.src)) {
      return false;
    }
    const { pack, unpack } = this.direct || plan.flat ? { pack: plan, unpack: plan } : halves(leg);
    if (!canRunAmongMany(src, pack) || !canRunAmongMany(dst, unpack)) return false;
    if (hasLarge && ![...this.members, { leg, pack, unpack }].every(canTravelAlone)) return false;
    const at = this.direct ? 0 : this.#placeOnWire(leg, pack.dstWidth);
    const end = at + pack.count * pack.dstWidth;
    if (at < 0 || end > this.#capacity) return false;
    this.members.push({ leg, at, pack, unpack });
    this.nbytes = end;
    this.#hasLarge = hasLarge;
    return true;
  }

  /** A file's bytes lie on the wire as they do in the file. Negative if they cannot. */
  #placeOnWire({ dst, src }: Leg, width: number): number {
    const [end, origin] = src instanceof FileEnd ? [src, this.first.src] : [dst, this.first.dst];
    if (!(end instanceof FileEnd)) return roundUp(this.nbytes, WIRE_ALIGNMENT);
    const at = end.position - (origin as FileEnd).position;
    // A gap in what is written would overwrite bytes that are not ours, unless the medium has them.
    const longestGap = end === src || end.medium.fillsGaps ? CHEAP_GAP : 0;
    return at >= this.nbytes && at - this.nbytes <= longestGap && at % width === 0 ? at : -1;
  }
}

const placeOf = (end: End): object | undefined =>
  end instanceof HostEnd ? undefined : end instanceof FileEnd ? end.medium : end.lane;

/** Between a file and a device, only full slots keep enough bytes on their way for all the threads. */
const needsFullSlots = ({ dst, src }: Leg): boolean =>
  src instanceof FileEnd
    ? dst instanceof DeviceEnd
    : dst instanceof FileEnd && src instanceof DeviceEnd;

const canTravelAlone = ({ leg, pack, unpack }: Omit<Member, 'at'>): boolean =>
  (pack.flat || canRun(leg.src, pack)) && (unpack.flat || canRun(leg.dst, unpack));

function crossAlone(way: 'send' | 'receive', member: Member, wire: HostSpan, scratch: DeviceEnd) {
  const { leg, at, pack, unpack } = member;
  const end = (way === 'send' ? leg.src : leg.dst) as DeviceEnd;
  const plan = way === 'send' ? pack : unpack;
  end.scratch = scratch;
  end[way](
    hostSpan(wire.address + at, pack.count * pack.dstWidth),
    0,
    plan.flat ? undefined : plan,
  );
}

const isOnThisThread = (end: End) => end instanceof FileEnd && end.medium.onThisThread === true;

function takesBundles(end: End): boolean {
  if (!(end instanceof DeviceEnd)) return true;
  const { copy, copyMany } = end.driver.backend.copyEngine;
  return copy !== undefined && copyMany !== undefined && end.readsBlocking && end.alignment === 1;
}

const canRunAmongMany = (end: End, plan: Plan): boolean =>
  plan.flat || (end instanceof DeviceEnd && isRows(plan)) || canRun(end, plan);

/** The host rearranges where it is an end: for so few bytes, that costs less than a launch. */
function halves({ dst, src, plan }: Leg): { pack: Plan; unpack: Plan } {
  const sourceRearranges = src instanceof HostEnd || dst instanceof FileEnd;
  return new Cut(plan, sourceRearranges ? likeDestination(plan) : likeSource(plan), Infinity)
    .boxes[0];
}
