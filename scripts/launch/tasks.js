import { LaunchError } from './process.js'

export const wranglerEnv = {
  // No outside requests: telemetry, the update check and the download of `request.cf`.
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  // Storing a trace of every local request nearly doubles its time.
  X_LOCAL_OBSERVABILITY: 'false',
}

const wrangler = 'node_modules/wrangler/bin/wrangler.js'
const biome = 'node_modules/@biomejs/biome/bin/biome'
const vitest = 'node_modules/vitest/vitest.mjs'

const tasks = {
  start: ['--disable-warning=ExperimentalWarning', 'src/cli/dev/main.ts'],
  test: [vitest, 'run'],
  'test:mcp-python': [vitest, 'run', '--config', 'test/mcp-python/vitest.config.ts'],
  'test:package': ['--test', '--test-concurrency=1', '--test-reporter=spec', 'test/package/{install,*.test}.ts'],
  'test:live': [vitest, 'run', '--config', 'test/live/vitest.config.ts'],
  lint: [biome, 'check', '--error-on-warnings'],
  format: [biome, 'check', '--write'],
  typecheck: ['scripts/typecheck.ts'],
  build: ['scripts/package/build.ts'],
  bench: ['bench/run.ts'],
  chaos: ['bench/chaos.ts'],
  simulate: ['bench/simulate.ts'],
  schemas: ['scripts/write-schemas.ts'],
  'beckn:keys': ['scripts/beckn-keys.ts'],
  'example:support': ['examples/support/start.js'],
  deploy: [wrangler, 'deploy'],
  wrangler: [wrangler],
}

/** The arguments to give Node for a task. */
export function commandFor(task, args) {
  const names = Object.keys(tasks)
  if (!names.includes(task)) throw new LaunchError(`Usage: node scripts/launch.js <${names.join('|')}> [arguments]`)
  return [...tasks[task], ...args]
}
