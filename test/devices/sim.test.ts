import 'tensorferry';
import { SIM_CAPABILITIES, simBackend } from '@tensorferry/backend-sim';
import { defineConformanceTests } from '@tensorferry/conformance';
import { afterEach, describe, expect, test } from 'vitest';
import { OPTIONS } from './options.js';

describe.each([
  { type: 'full' },
  { type: 'no_peer_access', peerAccess: false },
  { type: 'no_strided_copies', without: ['planStrided'] },
  { type: 'minimal', without: SIM_CAPABILITIES },
])('$type', (options) => {
  const sim = simBackend({ ...options, seed: OPTIONS.seed });
  let known = 0;
  afterEach(() => {
    const hazards = sim.hazards().slice(known);
    known += hazards.length;
    expect(hazards).toEqual([]);
  });
  defineConformanceTests(test, sim, OPTIONS);
});
