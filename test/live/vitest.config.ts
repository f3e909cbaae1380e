import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/live/*.test.ts'],
    globalSetup: 'test/live/support/setup.ts',
    // Each server answers one request at a time.
    fileParallelism: false,
    reporters: 'verbose',
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
})
