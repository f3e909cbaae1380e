import { randomInt } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { createServer } from 'node:net'
import { join, resolve } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { run } from '../../../scripts/launch/process.js'
import { readFlags, withPort } from './flags.ts'
import { joinSandbox, runSandbox } from './sandbox.ts'

/** For each `--ip` that listens on loopback, the host at which the sandbox reaches the server. */
const LOOPBACK: Record<string, string> = {
  '127.0.0.1': '127.0.0.1',
  '0.0.0.0': '127.0.0.1',
  '*': '127.0.0.1',
  localhost: 'localhost',
  '::1': '[::1]',
  '::': '[::1]',
}

const NETWORK_SETTINGS = ['SUBSCRIBER_ID', 'KEY_ID', 'PRIVATE_KEY', 'BAP_URI', 'GATEWAY_URL', 'REGISTRY_URL']

/** Whether a Beckn network is set. Others, such as BECKN_SEARCH_WINDOW, do not count: they apply to the sandbox too. */
export const hasNetwork = (vars: Record<string, unknown>) => NETWORK_SETTINGS.some((name) => vars[`BECKN_${name}`])

export function wranglerDev(args: string[]): Promise<number> {
  const manifest = createRequire(import.meta.url).resolve('wrangler/package.json')
  return run(process.execPath, [join(manifest, '../bin/wrangler.js'), 'dev', ...args])
}

/** The settings in Wrangler's files. Wrangler is slow to load, so it is asked only if a file may mention Beckn. */
async function varsInFiles({ get, envFiles }: ReturnType<typeof readFlags>): Promise<Record<string, unknown>> {
  const [config, env] = [get('config'), get('env')]
  const mentions = (file: string) => existsSync(file) && /^[^#\n]*BECKN_(?!MAILBOXES)/m.test(readFileSync(file, 'utf8'))
  const files = ['wrangler.toml', '.dev.vars', '.env', '.env.local', ...(envFiles ?? [])]
  if (!config && !env && !process.env.CLOUDFLARE_ENV && !files.some(mentions)) return {}
  const { unstable_readConfig, unstable_getMiniflareWorkerOptions } = await import('wrangler')
  const options = { overrides: {}, envFiles }
  const { workerOptions } = unstable_getMiniflareWorkerOptions(unstable_readConfig({ config, env }), env, options)
  return { ...(workerOptions.bindings ?? {}) }
}

/** A free port below the range that the system assigns, so that nothing takes it by chance before Wrangler does. */
async function freePort(): Promise<string> {
  for (;;) {
    const port = randomInt(20_000, 30_000)
    const server = createServer()
    const isFree = await new Promise((settle) => {
      server.once('error', () => settle(false)).listen(port, '127.0.0.1', () => server.close(() => settle(true)))
    })
    if (isFree) return String(port)
  }
}

/** A lock that the system releases however this process ends. Undefined if another process holds it. */
function tryLock(dir: string) {
  mkdirSync(dir, { recursive: true })
  const lock = new DatabaseSync(join(dir, 'sandbox.lock'))
  try {
    lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE')
    return lock
  } catch {
    lock.close()
    return undefined
  }
}

/** Runs `wrangler dev` with these arguments, and beside it the sandbox unless a Beckn network is set. */
export async function serve(args: string[]): Promise<number> {
  const flags = readFlags(args)
  const vars = { ...(await varsInFiles(flags)), ...flags.vars }
  if (hasNetwork(vars)) return wranglerDev(args)
  const host = LOOPBACK[flags.get('ip') ?? '']
  if (!host || flags.get('local-protocol') === 'https') {
    console.error('The Beckn sandbox is not started: it calls back only to plain HTTP on loopback.')
    return wranglerDev(args)
  }

  const given = flags.get('port') ?? '0'
  const port = Number(given) === 0 ? await freePort() : given
  const stateDir = resolve(flags.get('persist-to') ?? '.wrangler/state')
  const lock = tryLock(stateDir)
  const network = String(vars.BECKN_NETWORK).trim() === 'ondc' ? 'ondc' : 'core'
  // A second sandbox on the same state would take over the first one's registry.
  const sandbox = await runSandbox(lock ? stateDir : join(stateDir, `sandbox-${port}`), { network })
  try {
    const settings = Object.entries(await joinSandbox(sandbox.url, `http://${host}:${port}`, network))
    const added = settings.filter(([name]) => !vars[name]).flatMap(([name, value]) => ['--var', `${name}:${value}`])
    console.log('No Beckn network is set, so orders go to a sandbox on this machine.')
    if (network === 'ondc') console.log("It follows ONDC's rules.")
    // Miniflare's handlers exit at once, which would leave Wrangler running.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.removeAllListeners(signal)
    return await wranglerDev([...withPort(args, port), ...added])
  } finally {
    await sandbox.stop()
    lock?.close()
  }
}
