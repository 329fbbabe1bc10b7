import 'tensorferry';
import { SIM_CAPABILITIES, simBackend } from '@tensorferry/backend-sim';
import { defineConformanceTests } from '@tensorferry/conformance';
import { afterEach, describe, expect, test } from 'vitest';
import { OPTIONS } from './options.js';

// A variant runs only the checks whose copies take another path than they do elsewhere in this
// folder. Flat copies need neither peer access nor strided copies, and the example plugin already
// moves large ones with no streams.
describe.each([
  { type: 'full', checks: /./ },
  { type: 'no_peer_access', peerAccess: false, checks: /^((layouts|scaling): .*second|guards)/ },
  {
    type: 'no_strided_copies',
    without: ['planStrided'],
    checks: /^(?!basics|streams|routes|scaling)/,
  },
  { type: 'minimal', without: SIM_CAPABILITIES, checks: /(?<!65 MiB)$|within a device/ },
])('$type', ({ checks, ...options }) => {
  const sim = simBackend({ ...options, seed: OPTIONS.seed });
  let known = 0;
  afterEach(() => {
    const hazards = sim.hazards().slice(known);
    known += hazards.length;
    expect(hazards).toEqual([]);
  });
  const chosen = (name, ...rest) => checks.test(name) && test(name, ...rest);
  defineConformanceTests(chosen, sim, OPTIONS);
});
