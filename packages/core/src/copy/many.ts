// Many small copies at one end, in as few calls as that end allows.
import type { RowCopy } from '../contract/backend.js';
import type { Pending } from '../contract/host.js';
import type { Lane } from '../order/lane.js';
import { Task, waitForEach } from '../order/task.js';
import { allOf, type Track } from '../order/timeline.js';
import { host } from '../runtime/container.js';
import type { DeviceEnd } from './ends.js';
import type { Plan } from './plan.js';

const LONGEST_PITCH = 2 ** 31 - 1;

/** Whether a plan only moves rows of bytes, evenly spaced. */
export function isRows(plan: Plan): boolean {
  if (plan.flat) return true;
  const { shape, dstStrides, srcStrides, dstWidth } = plan;
  return (
    !plan.isScaled &&
    plan.dstDType === plan.srcDType &&
    (shape.length === 1 || (shape.length === 2 && dstStrides[1] === 1 && srcStrides[1] === 1)) &&
    srcStrides[0] >= 0 &&
    Math.max(dstStrides[0], srcStrides[0]) * dstWidth <= LONGEST_PITCH
  );
}

export class HostCopies {
  readonly #runs: number[] = [];
  readonly #jobs: Pending[] = [];

  add(dst: number, src: number, plan: Plan): void {
    if (plan.flat) this.#runs.push(dst, src, plan.count * plan.dstWidth);
    else this.#note(plan.onHost(dst, src));
  }

  /** Returns the point when they are all done. */
  start(): Pending | undefined {
    if (this.#runs.length > 0) this.#note(host().copyRuns(this.#runs));
    return this.#jobs.length > 1 ? new Task(waitForEach(this.#jobs)) : this.#jobs[0];
  }

  #note(job: Pending | undefined): void {
    if (job) this.#jobs.push(job);
  }
}

/** Copies within one device, on one stream. Those that are not rows take a kernel each. */
export class DeviceCopies {
  readonly #copies: RowCopy[] = [];
  readonly #written: (Track | undefined)[] = [];
  readonly #read: (Track | undefined)[] = [];
  #lane: Lane | undefined;

  add(dst: DeviceEnd, dstOffset: number, src: DeviceEnd, srcOffset: number, plan: Plan): void {
    if (!isRows(plan)) {
      dst.at(dstOffset).copyFrom(src.at(srcOffset), plan);
      return;
    }
    const { flat, dstWidth } = plan;
    const rows = flat ? 1 : plan.shape[0];
    this.#copies.push({
      dst: dst.memory.place(dst.offset + dstOffset),
      src: src.memory.place(src.offset + srcOffset),
      rows,
      rowBytes: (plan.count / rows) * dstWidth,
      dstPitch: flat ? 0 : plan.dstStrides[0] * dstWidth,
      srcPitch: flat ? 0 : plan.srcStrides[0] * dstWidth,
    });
    this.#lane = dst.lane;
    if (this.#written.at(-1) !== dst.track) this.#written.push(dst.track);
    if (this.#read.at(-1) !== src.track) this.#read.push(src.track);
  }

  submit(): void {
    const lane = this.#lane;
    if (!lane) return;
    const { driver } = lane;
    const engine = driver.backend.copyEngine;

    lane.submit('copyMany', allOf(this.#written), allOf(this.#read), (stream) => {
      if (engine.copyMany?.(driver.index, this.#copies, stream)) return;
      for (const { dst, src, rows, rowBytes, dstPitch, srcPitch } of this.#copies) {
        for (let row = 0; row < rows; row++) {
          const to = { ...dst, offset: dst.offset + row * dstPitch };
          engine.copy?.(to, { ...src, offset: src.offset + row * srcPitch }, rowBytes, stream);
        }
      }
    });
  }
}
