import { availableParallelism, totalmem } from 'node:os';
import * as z from 'zod/mini';
import { cpuQuota } from './cpu-quota.js';
import { backendError } from './errors.js';

/** From the least capable up, as native/copy.cc numbers them. */
export const INSTRUCTION_SETS = ['baseline', 'avx2', 'avx512'] as const;

const MAX_THREADS = 1024;
const MEMORY_SHARE = 0.8;
/** With more cores than this, async work leaves one to the event loop, at little cost in speed. */
const FEW_CORES = 4;

export interface Settings {
  /** Counts the thread that blocks in `wait`. */
  readonly threads: number;
  /** Whether one more thread takes that one's place for async work. */
  readonly standIn: boolean;
  readonly memoryLimit: number;
  /** The highest index into `INSTRUCTION_SETS` that may be used. */
  readonly highestInstructionSet: number;
}

export function readSettings(): Settings {
  const threads =
    readVariable(
      'TENSORFERRY_THREADS',
      z.pipe(z.coerce.number(), z.int().check(z.gte(1), z.lte(MAX_THREADS))),
      `a whole number from 1 to ${MAX_THREADS}`,
    ) ?? threadsFor(Math.min(availableParallelism(), Math.ceil(cpuQuota())));
  const instructionSet = readVariable(
    'TENSORFERRY_CPU_ISA',
    z.enum(INSTRUCTION_SETS),
    `one of ${INSTRUCTION_SETS.join(', ')}`,
  );
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return {
    threads,
    standIn: threads <= FEW_CORES,
    memoryLimit: Math.floor(memory * MEMORY_SHARE),
    highestInstructionSet: INSTRUCTION_SETS.indexOf(instructionSet ?? 'avx512'),
  };
}

/** Memory is saturated before a large machine's cores are, so some are left to keep the loop prompt. */
const threadsFor = (cores: number): number => cores - Math.floor(cores / 8);

function readVariable<T>(name: string, schema: z.ZodMiniType<T>, expected: string): T | undefined {
  const text = process.env[name];
  if (!text) return undefined;
  const result = schema.safeParse(text);
  if (result.success) return result.data;
  throw backendError('INVALID_ARGUMENT', `${name} is ${JSON.stringify(text)}, not ${expected}`, {
    cure: `unset ${name}, or set it to ${expected}`,
  });
}
