// The three things that a copy can start or end at. Offsets count bytes from the end's own origin.
// With no plan to pack or unpack by, the wire holds the end's bytes as they are.
import type { CopyEngine, HostSpan } from '../contract/backend.js';
import type { HostJob } from '../contract/host.js';
import type { Memory } from '../memory/memory.js';
import { roundUp } from '../memory/pool.js';
import { hostSpan } from '../memory/segments.js';
import type { Lane } from '../order/lane.js';
import { PromiseOnly, type Wait } from '../order/task.js';
import { allOf, type Track } from '../order/timeline.js';
import { host } from '../runtime/container.js';
import type { Driver } from '../runtime/driver.js';
import type { Medium } from './media.js';
import type { Plan } from './plan.js';

export type End = HostEnd | FileEnd | DeviceEnd;

export class HostEnd {
  readonly memory: Memory;
  readonly address: number;
  /** It receives more than the caches hold. */
  streaming = false;
  /** What it sends should stay in the caches, and not bypass them. */
  sendsCached = false;

  constructor(memory: Memory, offset: number) {
    this.memory = memory;
    this.address = memory.address + offset;
  }

  at(offset: number): HostEnd {
    return new HostEnd(this.memory, this.address - this.memory.address + offset);
  }

  send(wire: HostSpan, offset: number, pack?: Plan): HostJob {
    if (pack) return pack.onHost(wire.address, this.address + offset);
    return host().copyBytes(wire.address, this.address + offset, wire.nbytes, !this.sendsCached);
  }

  receive(wire: HostSpan, offset: number, unpack?: Plan): HostJob {
    if (unpack) return unpack.onHost(this.address + offset, wire.address);
    return host().copyBytes(this.address + offset, wire.address, wire.nbytes, this.streaming);
  }
}

/** It can only move bytes as they are, and only the way that its medium goes. */
export class FileEnd {
  readonly medium: Medium;
  readonly position: number;

  constructor(medium: Medium, position: number) {
    this.medium = medium;
    this.position = position;
  }

  send(wire: HostSpan, offset: number): Wait {
    return this.medium.move(this.position + offset, wire);
  }

  receive(wire: HostSpan, offset: number): Wait {
    return this.send(wire, offset);
  }
}

/** Its methods only queue work: `lane.end()` says when that is done. */
export class DeviceEnd {
  readonly memory: Memory;
  readonly offset: number;
  readonly lane: Lane;
  readonly driver: Driver;
  /** The record of the bytes that it may touch. */
  readonly track: Track | undefined;
  /** Device memory for the wire, where this end must pack or unpack. Stream order guards its reuse. */
  scratch: DeviceEnd | undefined = undefined;

  constructor(
    memory: Memory,
    offset: number,
    lane: Lane,
    track: Track | undefined = memory.timeline,
  ) {
    this.memory = memory;
    this.offset = offset;
    this.lane = lane;
    this.driver = lane.driver;
    this.track = track;
  }

  /** The backend moves flat bytes only in multiples of this. */
  get alignment(): number {
    return this.driver.limits.alignment;
  }

  get readsBlocking(): boolean {
    return this.driver.backend.copyEngine.read !== undefined;
  }

  at(offset: number): DeviceEnd {
    return offset === 0
      ? this
      : new DeviceEnd(this.memory, this.offset + offset, this.lane, this.track);
  }

  send(wire: HostSpan, offset: number, pack?: Plan): PromiseOnly | undefined {
    const { memory, offset: at, track } = this.packed(offset, pack);
    const { driver } = this;
    const engine = driver.backend.copyEngine;
    const [to, from] = [this.#padded(wire), memory.place(at)];
    const reading = this.lane.submit('download', undefined, track, (stream) =>
      engine.read ? void engine.read(to, from, stream) : engine.readAsync?.(to, from, stream),
    );
    return reading && new PromiseOnly(readBackFrom(driver), driver.outcomeOf('download', reading));
  }

  receive(wire: HostSpan, offset: number, unpack?: Plan): undefined {
    this.unpacking(offset, unpack, ({ memory, offset: at, track }) =>
      this.lane.submit('upload', track, undefined, (stream) =>
        this.driver.backend.copyEngine.write(memory.place(at), this.#padded(wire), stream),
      ),
    );
  }

  /** Where the wire's bytes are on this device, once any packing has been queued. */
  packed(offset: number, pack?: Plan): DeviceEnd {
    if (!pack) return this.at(offset);
    const scratch = this.scratch as DeviceEnd;
    scratch.copyFrom(this.at(offset), pack);
    return scratch;
  }

  /** Has `deliver` put the wire's bytes on this device, and queues any unpacking. */
  unpacking(offset: number, unpack: Plan | undefined, deliver: (wire: DeviceEnd) => void): void {
    if (!unpack) {
      deliver(this.at(offset));
      return;
    }
    const scratch = this.scratch as DeviceEnd;
    deliver(scratch);
    this.at(offset).copyFrom(scratch, unpack);
  }

  /** Whether `copyFrom` is the backend's flat copy, which needs no kernel. */
  copiesBytes(src: DeviceEnd, plan: Plan): boolean {
    return this.#byteCopy(src, plan) !== undefined;
  }

  /** Whether the backend can do `copyFrom` in one call. */
  reaches(src: DeviceEnd, plan: Plan): boolean {
    const { backend } = src.driver;
    if (backend !== this.driver.backend) return false;
    if (this.copiesBytes(src, plan)) return true;
    const accessible = src.driver === this.driver || src.driver.canAccess(this.driver);
    return accessible && plan.kernelOn(src.driver) !== undefined;
  }

  // Note [Two-way barrier]
  // The copy runs on the source's stream, which first waits for the work pending on the destination's
  // memory. The destination's stream then waits for the copy, so that its own end covers it,
  // and stands for it from then on: the destination's later work never depends on another device.
  copyFrom(src: DeviceEnd, plan: Plan): void {
    const engine = src.driver.backend.copyEngine;
    const copyBytes = this.#byteCopy(src, plan);
    const kernel = copyBytes ? undefined : plan.kernelOn(src.driver);
    const to = this.memory.place(this.offset);
    const from = src.memory.place(src.offset);
    const table = plan.tableOn(src.driver)?.timeline;
    src.lane.submit('copy', this.track, table ? allOf([src.track, table]) : src.track, (stream) => {
      if (copyBytes) copyBytes.call(engine, to, from, plan.count * plan.dstWidth, stream);
      else kernel?.(to, from, stream);
    });
    if (this.lane === src.lane) return;
    this.lane.follow(src.lane, src.lane.submitted);
    this.track?.record(this.lane, true);
  }

  #byteCopy(src: DeviceEnd, plan: Plan): CopyEngine['copy'] {
    if (!plan.flat) return undefined;
    const lowBits = this.offset | src.offset | (plan.count * plan.dstWidth);
    if ((lowBits & (this.alignment - 1)) !== 0) return undefined;
    const engine = src.driver.backend.copyEngine;
    return src.driver === this.driver ? engine.copy : engine.copyPeer;
  }

  /** Only a wire between a slot and scratch memory is ever unaligned, and both have room to spare. */
  #padded(wire: HostSpan): HostSpan {
    return hostSpan(wire.address, roundUp(wire.nbytes, this.alignment));
  }
}

export const readBackFrom = ({ name }: Driver): string =>
  `a read from ${name}, which is only async`;
