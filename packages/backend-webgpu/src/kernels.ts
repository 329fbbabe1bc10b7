import type { CopyPlan } from '@tensorferry/core';
import { type Box, cut, extentOf, inStrips, type Side, wholeBox } from './boxes.js';
import {
  copyBytes,
  type Place,
  SCRATCH_BYTES,
  submit,
  WORD_BYTES,
  withScratch,
} from './commands.js';
import { BufferUsage } from './flags.js';
import type { Monitor } from './monitor.js';
import {
  PARAMETER_BYTES,
  parametersOf,
  shaderName,
  shaderSource,
  WORKGROUP_SIZE,
} from './wgsl/copy.js';

/** Keeps positions within 32 bits, and a dispatch short enough for a display's watchdog. */
const MAX_WINDOW_BYTES = 256 * 2 ** 20;

type Binding = Required<GPUBufferBinding>;

/** Runs strided, casting copies as compute shaders. */
export class Kernels {
  readonly #monitor: Monitor;
  readonly #device: GPUDevice;
  readonly #pipelines = new Map<string, GPUComputePipeline>();
  readonly #alignment: number;
  readonly #windowBytes: number;
  readonly #maxGroups: number;
  /** One serves every dispatch, since writes to it are queued in order with them. */
  readonly #parameters: GPUBuffer;

  constructor(monitor: Monitor) {
    const { limits } = monitor.device;
    this.#monitor = monitor;
    this.#device = monitor.device;
    this.#alignment = limits.minStorageBufferOffsetAlignment;
    this.#windowBytes = Math.min(limits.maxStorageBufferBindingSize, MAX_WINDOW_BYTES);
    this.#maxGroups = limits.maxComputeWorkgroupsPerDimension;
    const usage = BufferUsage.UNIFORM | BufferUsage.COPY_DST;
    this.#parameters = monitor.createBuffer(PARAMETER_BYTES, usage);
  }

  plan(plan: CopyPlan): ((dst: Place, src: Place) => void) | undefined {
    const code = shaderSource(plan);
    if (!code) return undefined;
    const name = shaderName(plan);
    // Compiled on first use: core also asks about copies that it then does not choose.
    return (dst, src) =>
      this.#monitor.transfer(dst.segment, src.segment, () => {
        const box = wholeBox(plan, dst.offset, src.offset);
        this.#run(this.#pipeline(name, code), box, dst.segment, src.segment);
      });
  }

  #pipeline(label: string, code: string): GPUComputePipeline {
    let pipeline = this.#pipelines.get(label);
    if (!pipeline) {
      const module = this.#device.createShaderModule({ label, code });
      pipeline = this.#device.createComputePipeline({ label, layout: 'auto', compute: { module } });
      this.#pipelines.set(label, pipeline);
    }
    return pipeline;
  }

  #run(pipeline: GPUComputePipeline, whole: Box, dst: GPUBuffer, src: GPUBuffer): void {
    // A binding grows at both ends to reach its alignment.
    const slack = this.#alignment + WORD_BYTES;
    const srcBytes = dst === src ? Math.min(SCRATCH_BYTES, this.#windowBytes) : this.#windowBytes;
    const boxes = Array.from(cut(whole, this.#windowBytes - slack, srcBytes - slack), (box) => ({
      box,
      to: this.#binding(dst, box, box.dst),
      from: this.#binding(src, box, box.src),
    }));
    if (dst !== src) {
      for (const { box, to, from } of boxes) this.#dispatch(pipeline, box, to, from, from.offset);
      return;
    }
    const largest = boxes.reduce((most, { from }) => Math.max(most, from.size), 0);
    withScratch(this.#device, largest, (scratch) => {
      for (const { box, to, from } of boxes) {
        const { offset, size } = from;
        copyBytes(this.#device, scratch, { segment: src, offset }, size);
        this.#dispatch(pipeline, box, to, { buffer: scratch.segment, offset: 0, size }, offset);
      }
    });
  }

  #binding(buffer: GPUBuffer, { shape }: Box, side: Side): Binding {
    const { start, end } = extentOf(shape, side);
    const offset = start - (start % this.#alignment);
    return { buffer, offset, size: Math.ceil((end - offset) / WORD_BYTES) * WORD_BYTES };
  }

  /** `from` holds the source's bytes from `srcStart` on. */
  #dispatch(pipeline: GPUComputePipeline, box: Box, to: Binding, from: Binding, srcStart: number) {
    const device = this.#device;
    const resources = [to, from, { buffer: this.#parameters }];
    const bindings = device.createBindGroup({
      layout: pipeline.getBindGroupLayout(0),
      entries: resources.map((resource, binding) => ({ binding, resource })),
    });
    for (const part of inStrips(box)) {
      const { threads, words } = parametersOf(part, to.offset, srcStart);
      device.queue.writeBuffer(this.#parameters, 0, words);
      const groups = Math.ceil(threads / WORKGROUP_SIZE);
      const rows = Math.ceil(groups / this.#maxGroups);
      submit(device, (encoder) => {
        const pass = encoder.beginComputePass();
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, bindings);
        pass.dispatchWorkgroups(Math.ceil(groups / rows), rows);
        pass.end();
      });
    }
  }
}
