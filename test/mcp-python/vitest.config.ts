import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/mcp-python/checks.ts'],
    globalSetup: 'test/support/setup.ts',
    testTimeout: 120_000,
    // The first run installs the SDK.
    hookTimeout: 600_000,
  },
})
