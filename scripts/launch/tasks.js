import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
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

/** For use outside a checkout, where npm decides where Wrangler lies. */
export const wranglerPath = () =>
  join(dirname(createRequire(import.meta.url).resolve('wrangler/package.json')), 'bin/wrangler.js')

const tasks = {
  start: ['--disable-warning=ExperimentalWarning', 'scripts/start.ts'],
  test: ['node_modules/vitest/vitest.mjs', 'run'],
  'test:package': ['--test', '--test-concurrency=1', '--test-reporter=spec', 'test/package/{install,*.test}.ts'],
  lint: [biome, 'check', '--error-on-warnings'],
  format: [biome, 'check', '--write'],
  typecheck: ['scripts/typecheck.ts'],
  build: ['scripts/package/build.ts'],
  bench: ['bench/run.ts'],
  chaos: ['bench/chaos.ts'],
  schemas: ['scripts/write-schemas.ts'],
  'beckn:keys': ['scripts/beckn-keys.ts'],
  deploy: [wrangler, 'deploy'],
  wrangler: [wrangler],
}

// Inspector port 0 takes any free one, so that servers started together do not race for 9229.
const startDefaults = { '--ip': '127.0.0.1', '--port': '8787', '--inspector-port': '0' }

/** The arguments to give Node for a task. */
export function commandFor(task, args) {
  const names = Object.keys(tasks)
  if (!names.includes(task)) throw new LaunchError(`Usage: node scripts/launch.js <${names.join('|')}> [arguments]`)
  return [...tasks[task], ...(task === 'start' ? devArguments(args) : args)]
}

/** The arguments to give Wrangler for a development server. */
export function devArguments(args, defaults = {}) {
  return ['dev', '--var', 'RONDO_DEV:true', ...missingFlags({ ...startDefaults, ...defaults }, args), ...args]
}

// Wrangler refuses a repeated flag, except `--var`, where the last value of a name wins.
function missingFlags(defaults, args) {
  const given = args.map((arg) => arg.split('=')[0])
  return Object.entries(defaults)
    .filter(([flag]) => !given.includes(flag))
    .flat()
}
