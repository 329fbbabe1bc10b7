// A passage is one leg on its route, or a bundle of small legs, as the chunks that carry it.
import type { HostSpan } from '../contract/backend.js';
import type { HostJob } from '../contract/host.js';
import { hostSpan } from '../memory/segments.js';
import type { Wait } from '../order/task.js';
import { tracer } from '../trace/tracer.js';
import type { Bundle } from './bundle.js';
import { DeviceEnd, type End, HostEnd } from './ends.js';
import type { Piece } from './packing.js';
import type { Chunk } from './pipeline.js';
import { Plan } from './plan.js';
import type { Ring } from './ring.js';
import type { Leg, Route, WireRoute } from './route.js';

export interface Passage {
  /** Of its first leg, which stands for the others' ends. */
  readonly index: number;
  readonly leg: Leg;
  readonly route: Route | { readonly kind: 'bundled'; readonly bundle: Bundle };
}

/** What the transfer lends to a passage, and wants to hear from it. */
export interface Means {
  readonly ring: Ring | undefined;
  onWrite(leg: number): void;
  onProgress(leg: number, elements: number): void;
}

export function copyDirectly({ dst, src, plan }: Leg): HostJob {
  if (!(dst instanceof HostEnd)) return void (dst as DeviceEnd).copyFrom(src as DeviceEnd, plan);
  const { address } = src as HostEnd;
  return tracer ? tracer.hostCopy(plan, dst.address, address) : plan.onHost(dst.address, address);
}

/** The bytes of its largest wire, and whether that lies in a slot or in scratch memory at each end. */
export function needsOf({ route }: Passage) {
  if (route.kind === 'direct' || route.kind === 'windows') return undefined;
  if (route.kind === 'bundled') {
    const { direct, nbytes } = route.bundle;
    if (direct) return undefined;
    return { nbytes, slot: !isBetweenPeers(route.bundle), packs: true, unpacks: true };
  }
  const { cut, packs, unpacks, kind } = route;
  return { nbytes: cut.boxes[0].nbytes, slot: kind === 'staged', packs, unpacks };
}

/** For any route but by windows. */
export function* chunksOf({ index, leg, route }: Passage, means: Means): Iterable<Chunk> {
  const eventsOf = (elements: number): Events => ({
    onWrite: () => means.onWrite(index),
    onDone: () => means.onProgress(index, elements),
  });
  if (route.kind === 'bundled') {
    yield { ...bundleChunk(index, route.bundle, means), copies: route.bundle.members.length };
  } else if (route.kind === 'direct') {
    yield oneCall('send', () => copyDirectly(leg), eventsOf(leg.plan.count));
  } else if (route.kind !== 'windows') {
    for (const piece of route.cut.pieces()) {
      yield pieceChunk(leg, route, piece, means.ring, eventsOf(piece.box.unpack.count));
    }
  }
}

interface Events {
  onWrite(): void;
  onDone(): void;
}

type Step = (address: number) => Wait;

function pieceChunk(
  leg: Leg,
  route: WireRoute,
  { box, dstOffset, srcOffset }: Piece,
  ring: Ring | undefined,
  events: Events,
): Chunk {
  const { dst, src } = leg;
  const pack = route.packs ? box.pack : undefined;
  const unpack = route.unpacks ? box.unpack : undefined;
  const send: Step = (address) => sent(src, hostSpan(address, box.nbytes), srcOffset, pack);
  const receive: Step = (address) =>
    received(dst, () => dst.receive(hostSpan(address, box.nbytes), dstOffset, unpack));
  // Each end acts in the step that it would if the chunk were staged, which keeps sequences in order.
  if (route.kind === 'unstaged' && src instanceof HostEnd) {
    return oneCall('receive', () => receive(src.address + srcOffset), events);
  }
  if (route.kind === 'unstaged' && dst instanceof HostEnd) {
    return oneCall('send', () => send(dst.address + dstOffset), events);
  }
  if (route.kind !== 'peer') return staged(leg, ring, box.nbytes, send, receive, events);
  const flat = flatPlan(box.nbytes);
  const sendToPeer = (): undefined => {
    const packed = (src as DeviceEnd).packed(srcOffset, pack);
    (dst as DeviceEnd).unpacking(dstOffset, unpack, (wire) => wire.copyFrom(packed, flat));
  };
  return oneCall('send', sendToPeer, events);
}

function bundleChunk(index: number, bundle: Bundle, means: Means): Chunk {
  const { first, members, nbytes } = bundle;
  const { dst, src } = first;
  const events: Events = {
    onWrite() {
      for (let at = 0; at < members.length; at++) means.onWrite(index + at);
    },
    onDone() {
      members.forEach(({ leg }, at) => void means.onProgress(index + at, leg.plan.count));
    },
  };
  if (bundle.direct) return oneCall('send', () => bundle.copyDirectly(), events);
  if (isBetweenPeers(bundle)) return oneCall('send', () => sendBundleToPeer(bundle), events);
  const send: Step = (address) => {
    const wire = hostSpan(address, nbytes);
    if (src instanceof HostEnd) return bundle.packOnHost(wire);
    if (!(src instanceof DeviceEnd)) return src.send(wire, 0);
    return queued(src, () => bundle.download(wire));
  };
  const unload = (wire: HostSpan): Wait => {
    if (dst instanceof HostEnd) return bundle.unpackOnHost(wire);
    if (!(dst instanceof DeviceEnd)) return dst.receive(wire, 0);
    return bundle.upload(wire);
  };
  const receive: Step = (address) => received(dst, () => unload(hostSpan(address, nbytes)));
  return staged(first, means.ring, nbytes, send, receive, events);
}

const isBetweenPeers = ({ first: { dst, src }, nbytes }: Bundle): boolean =>
  dst instanceof DeviceEnd && src instanceof DeviceEnd && dst.reaches(src, flatPlan(nbytes));

function sendBundleToPeer(bundle: Bundle): undefined {
  const { dst, src } = bundle.first;
  const [to, from] = [dst, src].map((end) => (end as DeviceEnd).scratch as DeviceEnd);
  bundle.packOnDevice(from);
  to.copyFrom(from, flatPlan(bundle.nbytes));
  bundle.unpackOnDevice(to);
}

const BYTES = { strides: [1], dtype: 'uint8' } as const;
const flatPlan = (nbytes: number): Plan => new Plan([nbytes], BYTES, BYTES);

function staged(
  leg: Leg,
  ring: Ring | undefined,
  nbytes: number,
  send: Step,
  receive: Step,
  events: Events,
): Chunk {
  return {
    ring,
    nbytes,
    send,
    receive(slot) {
      events.onWrite();
      return receive(slot);
    },
    detached: leg.dst instanceof DeviceEnd && !isStream(leg.src),
    onDone: events.onDone,
  };
}

/** A chunk that needs no slot. */
function oneCall(step: 'send' | 'receive', call: () => Wait, { onWrite, onDone }: Events): Chunk {
  const write = () => {
    onWrite();
    return call();
  };
  return {
    ring: undefined,
    nbytes: 0,
    send: () => (step === 'send' ? write() : undefined),
    receive: () => (step === 'receive' ? write() : undefined),
    detached: false,
    onDone,
  };
}

export const isStream = (end: End): boolean => 'medium' in end && end.medium.promiseOnly === true;

/** Returns the point when the source has filled the wire. */
export const sent = (src: End, wire: HostSpan, offset: number, pack?: Plan): Wait =>
  src.send(wire, offset, pack) ?? (src instanceof DeviceEnd ? src.lane.end() : undefined);

/** Returns the point when the destination is done with the wire. */
export const received = (dst: End, receive: () => Wait): Wait =>
  dst instanceof DeviceEnd ? queued(dst, receive) : receive();

function queued({ lane }: DeviceEnd, submit: () => void): Wait {
  try {
    submit();
  } catch (error) {
    // What was queued before the failure may still be using the wire.
    lane.synchronize();
    throw error;
  }
  return lane.end();
}
