import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^@tensorferry\/(.*)$/, replacement: source('packages/$1/src/index.ts') },
      { find: /^tensorferry$/, replacement: source('src/index.ts') },
      { find: /^tensorferry\/(.*)$/, replacement: source('src/$1.ts') },
    ],
  },
  test: { include: ['{packages/*/test,test}/**/*.test.ts'], testTimeout: 120_000 },
});
