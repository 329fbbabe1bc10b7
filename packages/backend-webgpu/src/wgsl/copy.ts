// The strided, casting copy. Buffers are arrays of words, and positions are bytes into a binding.
// They wrap at 2^32, so a negative step needs no sign.
import type { CopyPlan } from '@tensorferry/core';
import type { Box } from '../boxes.js';
import { WORD_BYTES } from '../commands.js';
import { convertFunction } from './casts.js';

/** A binding has too few bytes for a box with this many dimensions above size 1. */
const MAX_DIMS = 32;
export const WORKGROUP_SIZE = 256;
/** A header of two vectors, and one for each outer dimension. */
export const PARAMETER_BYTES = (2 + MAX_DIMS) * 4 * WORD_BYTES;

const MAIN = /* wgsl */ `
struct Dimension {
  size: u32,
  dst_step: u32,
  @size(8) src_step: u32,
}

struct Parameters {
  row: Dimension,
  dst_origin: u32,
  src_origin: u32,
  threads_per_row: u32,
  threads: u32,
  // Innermost first, ending with a size of 0.
  outer: array<Dimension, ${MAX_DIMS}>,
}

@group(0) @binding(1) var<storage, read> src: array<u32>;
@group(0) @binding(2) var<uniform> box: Parameters;

@compute @workgroup_size(${WORKGROUP_SIZE})
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
  let thread = id.y * grid.x * ${WORKGROUP_SIZE} + id.x;
  if thread >= box.threads { return; }
  var row = thread / box.threads_per_row;
  let column = thread - row * box.threads_per_row;
  var dst_row = box.dst_origin;
  var src_row = box.src_origin;
  for (var dim = 0; box.outer[dim].size != 0; dim++) {
    let outer = box.outer[dim];
    let rest = row / outer.size;
    let index = row - rest * outer.size;
    dst_row += index * outer.dst_step;
    src_row += index * outer.src_step;
    row = rest;
  }
  copy(dst_row, src_row, column);
}`;

const wordsOf = (width: number) => Array.from({ length: width / WORD_BYTES }, (_, word) => word);

function loadFunction(width: number): string {
  const words =
    width < WORD_BYTES
      ? [`extractBits(src[at / 4], at % 4 * 8, ${width * 8})`]
      : wordsOf(width).map((word) => `src[at / 4 + ${word}]`);
  return `fn load(at: u32) -> vec4u { return vec4u(${[...words, 0, 0, 0].slice(0, 4)}); }`;
}

const copyWide = (width: number) => /* wgsl */ `
@group(0) @binding(0) var<storage, read_write> dst: array<u32>;

fn copy(dst_row: u32, src_row: u32, column: u32) {
  let element = convert(load(src_row + column * box.row.src_step));
  let at = (dst_row + column * box.row.dst_step) / 4;
  ${wordsOf(width)
    .map((word) => `dst[at + ${word}] = element[${word}];`)
    .join(' ')}
}`;

// In a dense row a thread gathers a whole word, and otherwise one element. The rest of a partial word
// may be another thread's or no part of the copy, so atomics change just the thread's own bytes.
const copyNarrow = (width: number) => /* wgsl */ `
@group(0) @binding(0) var<storage, read_write> dst: array<atomic<u32>>;

const WIDTH = ${width}u;
const LANES = 4 / WIDTH;

fn copy(dst_row: u32, src_row: u32, column: u32) {
  let dense = box.row.dst_step == WIDTH;
  let at = dst_row + column * select(box.row.dst_step, 4u, dense);
  let first = select(column, column * LANES, dense) - at % 4 / WIDTH;
  var word = 0u;
  var mask = 0u;
  for (var lane = 0u; lane < LANES; lane++) {
    // An index before the row's start wraps to one far past its end.
    let index = first + lane;
    if index < box.row.size && (dense || index == column) {
      let element = convert(load(src_row + index * box.row.src_step));
      word = insertBits(word, element.x, lane * WIDTH * 8, WIDTH * 8);
      mask = insertBits(mask, ~0u, lane * WIDTH * 8, WIDTH * 8);
    }
  }
  if mask == ~0u {
    atomicStore(&dst[at / 4], word);
  } else if mask != 0 {
    atomicAnd(&dst[at / 4], ~mask);
    atomicOr(&dst[at / 4], word);
  }
}`;

/** Plans with the same name share a shader, whatever their shapes. */
export const shaderName = ({ dstDType, srcDType, dstWidth }: CopyPlan): string =>
  dstDType === srcDType ? `copy of width ${dstWidth}` : `cast from ${srcDType} to ${dstDType}`;

export function shaderSource(plan: CopyPlan): string | undefined {
  const { dstWidth, srcWidth } = plan;
  const convert = convertFunction(plan.dstDType, plan.srcDType);
  if (!convert) return undefined;
  const copy = dstWidth < WORD_BYTES ? copyNarrow(dstWidth) : copyWide(dstWidth);
  return [convert, loadFunction(srcWidth), copy, MAIN].join('\n');
}

/** The shader's `Parameters`, for bindings that start at the given bytes of their buffers. */
export function parametersOf({ shape, dst, src }: Box, dstStart: number, srcStart: number) {
  const [row, ...outer] = shape
    .map((size, dim) => [size, dst.steps[dim], src.steps[dim], 0])
    .reverse()
    .filter(([size], depth) => depth === 0 || size > 1);
  const [length, step] = row;
  // A dense row may start anywhere in its first word.
  const threadsPerRow =
    step < WORD_BYTES && step === dst.width
      ? Math.ceil((length * step + WORD_BYTES - step) / WORD_BYTES)
      : length;
  const threads = outer.reduce((product, [size]) => product * size, threadsPerRow);
  const header = [dst.origin - dstStart, src.origin - srcStart, threadsPerRow, threads];
  return { threads, words: Uint32Array.from([...row, ...header, ...outer.flat(), 0]) };
}
