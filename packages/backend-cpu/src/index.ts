import { cpus } from 'node:os';
import type { Host, HostBackend } from '@tensorferry/core';
import { Copier } from './copy.js';
import { CACHE_BYTES } from './cost.js';
import { planReads, readFile, writeFile } from './files.js';
import { Jobs } from './jobs.js';
import { Memory } from './memory.js';
import { openNative } from './native.js';
import { RunCopier } from './runs.js';
import { INSTRUCTION_SETS, readSettings } from './settings.js';
import { createSharing } from './sharing.js';

export const cpuBackend: HostBackend = { type: 'cpu', apiVersion: 1, createHost };

function createHost(): Host {
  const settings = readSettings();
  const native = openNative(settings, (ids) => jobs.onDone(ids));
  const jobs: Jobs = new Jobs(native);
  const instructionSet = Math.min(settings.highestInstructionSet, native.instructionSets - 1);
  const copier = new Copier(jobs, instructionSet);
  const runCopier = new RunCopier(jobs);
  const { watch, unwatch, sweep, collectGarbage } = native;
  return {
    memory: new Memory(native),
    watcher: { watch, unwatch, sweep, collectGarbage },
    sharing: createSharing(native),
    cacheBytes: CACHE_BYTES,
    threads: native.threads,
    planCopy: (plan) => copier.plan(plan),
    planScaled: (plan) => copier.planScaled(plan),
    copyBytes: (dst, src, nbytes, streaming) => copier.copyBytes(dst, src, nbytes, streaming),
    copyRuns: (runs) => runCopier.copy(runs),
    readFile: (fd, position, dst, nbytes) => readFile(jobs, fd, position, dst, nbytes),
    planReads: (fd, position, nbytes) => planReads(jobs, fd, position, nbytes),
    writeFile: (fd, position, src, nbytes) => writeFile(jobs, fd, position, src, nbytes),
    advance: (fd, nbytes) => native.advance(fd, nbytes),
    describe() {
      const model = cpus()[0]?.model.trim() || process.arch;
      const threads = native.threads === 1 ? '1 thread' : `${native.threads} threads`;
      return { devices: [`${model}, ${INSTRUCTION_SETS[instructionSet]}, ${threads}`], notes: [] };
    },
  };
}
