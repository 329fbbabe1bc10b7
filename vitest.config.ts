import { fileURLToPath } from 'node:url';
import { configDefaults, defineConfig } from 'vitest/config';

const source = (path: string) => fileURLToPath(new URL(path, import.meta.url));

const SOURCE_TESTS = {
  include: ['{packages/*/test,test}/**/*.test.ts'],
  exclude: [...configDefaults.exclude, 'test/packaging/**'],
};

// These rebuild the checkout, so they run apart from the rest and one file at a time.
const PACKAGING_TESTS = {
  include: ['test/packaging/*.test.ts'],
  fileParallelism: false,
  hookTimeout: 900_000,
};

export default defineConfig(({ mode }) => ({
  resolve: {
    alias: [
      { find: /^@tensorferry\/(.*)$/, replacement: source('packages/$1/src/index.ts') },
      { find: /^tensorferry$/, replacement: source('src/index.ts') },
      { find: /^tensorferry\/(.*)$/, replacement: source('src/$1.ts') },
    ],
  },
  test: { ...(mode === 'packaging' ? PACKAGING_TESTS : SOURCE_TESTS), testTimeout: 120_000 },
}));
