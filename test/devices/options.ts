const { CONFORMANCE_SEED, CONFORMANCE_EFFORT } = process.env;

export const OPTIONS = {
  seed: CONFORMANCE_SEED ? Number(CONFORMANCE_SEED) : undefined,
  effort: CONFORMANCE_EFFORT || undefined,
  timeout: 60_000,
};
