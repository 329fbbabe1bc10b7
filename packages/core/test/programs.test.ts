import { SIM_CAPABILITIES } from '@tensorferry/backend-sim';
import { emptyCache, memoryStats } from 'tensorferry';
import { expect, test } from 'vitest';
import { machineOf, runProgram } from './programs.js';
import { addSim, range } from './support.js';

/** The number of programs on the simulator, shared between the machines below. */
const PROGRAMS = Number(process.env.TENSORFERRY_TEST_PROGRAMS ?? 900);

const MACHINES = {
  'with peer access': [{ devices: 4 }],
  'without peer access': [{ devices: 4, peerAccess: false }],
  'with peer access one way': [{ devices: 4, peerAccess: (device, peer) => device < peer }],
  'with no kernels or peer copies': [{ devices: 4, without: ['planStrided', 'fill', 'copyPeer'] }],
  'with no streams': [{ devices: 4, without: ['streams'] }],
  'of two backends': [{}, { peerAccess: false }],
  'of a full and a minimal backend': [{}, { without: SIM_CAPABILITIES }],
};

test.each(Object.entries(MACHINES).map((entry, index) => [...entry, index]))(
  'random programs give the result of call order on 4 devices %s',
  async (_, backends, index) => {
    const sims = backends.map((options) => addSim({ seed: index, ...options }));
    const names = sims.flatMap(({ sim, at }) => range(sim.stats().devices.length).map(at));
    const machine = machineOf(names);
    const count = Math.ceil(PROGRAMS / Object.keys(MACHINES).length);
    for (const run of range(count)) await runProgram(index * count + run, machine);
    expect(['cpu', ...names].map((name) => memoryStats(name).allocated)).toEqual([0, 0, 0, 0, 0]);
    emptyCache();
    for (const { sim } of sims) {
      expect(sim.hazards()).toEqual([]);
      expect(sim.stats()).toMatchObject({ segments: 0, pinnedRanges: 0, currentDevice: 0 });
    }
  },
  60_000 + PROGRAMS * 10,
);
