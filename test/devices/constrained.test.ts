// The example plugin under every limit that a backend may state, and with nothing optional.
import 'tensorferry';
import { setImmediate } from 'node:timers/promises';
import { defineConformanceTests } from '@tensorferry/conformance';
import { expect, test } from 'vitest';
import { ramBackend } from '../../examples/plugin/index.js';
import { OPTIONS } from './options.js';

const limits = { alignment: 4, maxSegmentBytes: 2 ** 27, splittable: false };
const { allocator, copyEngine, ...rest } = ramBackend('constrained');

function expectAligned({ offset }, { nbytes }) {
  expect([offset % limits.alignment, nbytes % limits.alignment]).toEqual([0, 0]);
}

const backend = {
  ...rest,
  allocator: { ...allocator, limits: () => limits },
  copyEngine: {
    write(dst, src) {
      expectAligned(dst, src);
      copyEngine.write(dst, src);
    },
    async readAsync(dst, src) {
      expectAligned(src, dst);
      const bytes = Buffer.from(src.segment.subarray(src.offset, src.offset + dst.nbytes));
      await setImmediate();
      dst.bytes().set(bytes);
    },
  },
};

defineConformanceTests(test, backend, OPTIONS);
