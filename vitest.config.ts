import { defineConfig } from 'vitest/config'
import { findChromium } from './test/support/chromium.ts'

const hasBrowser = findChromium() !== undefined
if (!hasBrowser)
  process.once('exit', () =>
    console.warn('Skipped the browser tests: no Chromium is on PATH. Install it, or set CHROMIUM_PATH.'),
  )

// As Wrangler and the package's build import it.
const yamlAsText = {
  name: 'yaml-as-text',
  transform: (text: string, id: string) =>
    id.endsWith('.yaml') ? `export default ${JSON.stringify(text)}` : undefined,
}

export default defineConfig({
  test: {
    projects: [
      { plugins: [yamlAsText], test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 120_000 } },
      {
        test: {
          name: 'api',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{unit,browser,package,live}/**', 'test/release/{project,programs}/**'],
          globalSetup: 'test/support/setup.ts',
          // Longer than the client's `?wait`, so that a stuck run fails an assertion that shows it.
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'browser',
          include: hasBrowser ? ['test/browser/**/*.test.ts'] : [],
          globalSetup: 'test/support/browser-setup.ts',
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 30_000 } },
        },
      },
    ],
    // Vitest's default leaves a core idle, and API tests mostly wait.
    maxWorkers: '100%',
  },
})
