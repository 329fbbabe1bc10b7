import { checkNoMore, checkOptions, listOf } from '../checks.js';
import { copyInOrder, type PlannedCopy } from '../copy/copy-all.js';
import { planCopy } from '../copy/region.js';
import { spansOf } from '../copy/span.js';
import { invalid, show } from '../errors.js';
import {
  asyncCall,
  blockingCall,
  type Call,
  claimOf,
  completion,
  runAsync,
  runBlocking,
} from '../order/call.js';
import type { AsyncOptions } from './convert.js';
import { checkTensor, type Tensor } from './tensor.js';

export type CopyPair = readonly [dst: Tensor, src: Tensor];

/** The effect of `dst.copyFrom(src)` for each pair in turn, in few transfers. One bad pair refuses all. */
export function copyAll(pairs: Iterable<CopyPair>): void;
export function copyAll(pairs: Iterable<CopyPair>, extra?: unknown): void {
  checkNoMore('copyAll', extra, 'pass one list of [dst, src] pairs');
  const call = blockingCall('copyAll');
  const copies = planAll(call, pairs);
  runBlocking(call, claimFor(call, copies), copyInOrder(call, copies));
}

export async function copyAllAsync(
  pairs: Iterable<CopyPair>,
  options: AsyncOptions = {},
): Promise<void> {
  checkOptions('copyAllAsync', options, ['signal']);
  const call = asyncCall('copyAllAsync', options.signal);
  const copies = planAll(call, pairs);
  await runAsync(call, claimFor(call, copies), copyInOrder(call, copies));
  for (const device of new Set(copies.map(({ dst }) => dst.memory.device))) {
    await completion(call, device);
  }
}

function planAll({ operation }: Call, pairs: Iterable<CopyPair>): PlannedCopy[] {
  const copies: PlannedCopy[] = [];
  for (const [index, pair] of listOf(operation, pairs).entries()) {
    const name = `${operation}: pair ${index}`;
    if (!Array.isArray(pair) || pair.length !== 2) {
      throw invalid(name, `expected [dst, src], not ${show(pair)}`);
    }
    const dst = checkTensor(name, pair[0]).region(name);
    const src = checkTensor(name, pair[1]).region(name);
    const plan = planCopy(name, dst, src);
    if (plan) copies.push({ dst, src, plan });
  }
  return copies;
}

const claimFor = ({ context }: Call, copies: readonly PlannedCopy[]) =>
  claimOf(context, spansOf(copies.map(({ dst }) => dst)), spansOf(copies.map(({ src }) => src)));
