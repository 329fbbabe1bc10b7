// The three things that a copy can start or end at. Offsets count bytes from the end's own origin.
import type { HostSpan } from '../contract/backend.js';
import type { HostJob } from '../contract/host.js';
import type { Memory } from '../memory/memory.js';
import type { Lane } from '../order/lane.js';
import { host } from '../runtime/container.js';
import type { Driver } from '../runtime/driver.js';
import type { Plan } from './plan.js';

export type End = HostEnd | FileEnd | DeviceEnd;

export class HostEnd {
  readonly memory: Memory;
  readonly address: number;

  constructor(memory: Memory, offset: number) {
    this.memory = memory;
    this.address = memory.address + offset;
  }

  accepts(): boolean {
    return true;
  }

  send(wire: HostSpan, offset: number, pack?: Plan): HostJob {
    if (pack && !pack.flat) return pack.onHost(wire.address, this.address + offset);
    return host().copyBytes(wire.address, this.address + offset, wire.nbytes, true);
  }

  receive(wire: HostSpan, offset: number, unpack?: Plan): HostJob {
    if (unpack && !unpack.flat) return unpack.onHost(this.address + offset, wire.address);
    return host().copyBytes(this.address + offset, wire.address, wire.nbytes, false);
  }
}

export class FileEnd {
  readonly #fd: number;
  readonly #position: number;

  constructor(fd: number, position: number) {
    this.#fd = fd;
    this.#position = position;
  }

  accepts(plan: Plan): boolean {
    return plan.flat;
  }

  send(wire: HostSpan, offset: number): HostJob {
    return host().readFile(this.#fd, this.#position + offset, wire.address, wire.nbytes);
  }

  receive(wire: HostSpan, offset: number): HostJob {
    return host().writeFile(this.#fd, this.#position + offset, wire.address, wire.nbytes);
  }
}

/** Its methods only queue work: `lane.end()` says when that is done. */
export class DeviceEnd {
  readonly memory: Memory;
  readonly offset: number;
  readonly lane: Lane;
  readonly driver: Driver;
  /** Device memory for the wire, where this end must pack or unpack. Stream order guards its reuse. */
  scratch: DeviceEnd | undefined = undefined;

  constructor(memory: Memory, offset: number, lane: Lane) {
    this.memory = memory;
    this.offset = offset;
    this.lane = lane;
    this.driver = lane.driver;
  }

  accepts(plan: Plan): boolean {
    return plan.flat || plan.kernelOn(this.driver) !== undefined;
  }

  send(wire: HostSpan, offset: number, pack?: Plan): undefined {
    const { memory, offset: at } = this.packed(offset, pack);
    this.lane.submit('download', undefined, memory.timeline, (stream) =>
      this.driver.backend.copyEngine.read(wire, memory.place(at), stream),
    );
  }

  receive(wire: HostSpan, offset: number, unpack?: Plan): undefined {
    this.unpacking(offset, unpack, ({ memory, offset: at }) =>
      this.lane.submit('upload', memory.timeline, undefined, (stream) =>
        this.driver.backend.copyEngine.write(memory.place(at), wire, stream),
      ),
    );
  }

  /** Where the wire's bytes are on this device, once any packing has been queued. */
  packed(offset: number, pack?: Plan): DeviceEnd {
    if (!pack || pack.flat) return this.#at(offset);
    const scratch = this.scratch as DeviceEnd;
    scratch.copyFrom(this.#at(offset), pack);
    return scratch;
  }

  /** Has `deliver` put the wire's bytes on this device, and queues any unpacking. */
  unpacking(offset: number, unpack: Plan | undefined, deliver: (wire: DeviceEnd) => void): void {
    if (!unpack || unpack.flat) {
      deliver(this.#at(offset));
      return;
    }
    const scratch = this.scratch as DeviceEnd;
    deliver(scratch);
    this.#at(offset).copyFrom(scratch, unpack);
  }

  /** Whether the backend can do `copyFrom` in one call. */
  reaches(src: DeviceEnd, plan: Plan): boolean {
    const { backend } = src.driver;
    if (backend !== this.driver.backend) return false;
    const local = src.driver === this.driver;
    if (plan.flat && (local ? backend.copyEngine.copy : backend.copyEngine.copyPeer)) return true;
    return (local || src.driver.canAccess(this.driver)) && plan.kernelOn(src.driver) !== undefined;
  }

  // Note [Two-way barrier]
  // The copy runs on the source's stream, which first waits for the work pending on the destination's
  // memory. The destination's stream then waits for the copy, so that its own end covers it.
  copyFrom(src: DeviceEnd, plan: Plan): void {
    const engine = src.driver.backend.copyEngine;
    const copyBytes = plan.flat && (src.driver === this.driver ? engine.copy : engine.copyPeer);
    const kernel = copyBytes ? undefined : plan.kernelOn(src.driver);
    const to = this.memory.place(this.offset);
    const from = src.memory.place(src.offset);
    src.lane.submit('copy', this.memory.timeline, src.memory.timeline, (stream) => {
      if (copyBytes) copyBytes.call(engine, to, from, plan.count * plan.dstWidth, stream);
      else kernel?.(to, from, stream);
    });
    if (this.lane !== src.lane) this.lane.follow(src.lane, src.lane.submitted);
  }

  #at(offset: number): DeviceEnd {
    return offset === 0 ? this : new DeviceEnd(this.memory, this.offset + offset, this.lane);
  }
}
