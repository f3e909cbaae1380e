import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { convertV4MiniflareOptions, fetch, Miniflare, type Request } from 'miniflare'
import { type Build, buildConsole, buildWorker } from './build.ts'
import { createClient } from './client.ts'

/** Objects are passed as JSON text, as a deployed secret would be; `undefined` unsets a variable. */
export type Vars = Record<string, string | object | undefined>

export type Rondo = Awaited<ReturnType<typeof startRondo>>

export type RondoOptions = {
  vars?: Vars
  entry?: string
  /** A Wrangler configuration, for an entry with other classes than the repository's Worker. */
  config?: string
  /** Runs this in place of a build of `entry`. */
  build?: Build
  /** Adds the console. */
  assets?: boolean
  inspect?: boolean
  /** State to start on. `stop` removes it. */
  stateDir?: string
  /** The URL of a loopback server that gets every request the Worker makes, whatever host the request names. */
  outbound?: string
}

/** Runs the built Worker in workerd, on a loopback port and with state of its own. */
export async function startRondo(options: RondoOptions = {}) {
  const build = options.build ?? (await buildWorker(options.entry, options.config))
  const assetsDir = options.assets ? await buildConsole() : undefined
  const stateDir = options.stateDir ?? (await mkdtemp(join(tmpdir(), 'rondo-')))
  const logs: string[] = []
  let vars: Vars = { RONDO_DEV: 'true', ...options.vars }
  let miniflare: Miniflare | undefined

  async function start(port: number) {
    miniflare = createMiniflare({ ...options, build, assetsDir, vars, stateDir, port, logs })
    return miniflare.ready
  }

  /** A crash: Miniflare disposes of its workerd child with SIGKILL, and restarts it after any other death. */
  async function kill() {
    const running = miniflare
    miniflare = undefined
    await running?.dispose()
  }

  /** Crashes, then starts on the same port and state. `vars` are laid over the current ones. Wakes no object. */
  async function restart(changes: { vars?: Vars } = {}) {
    await kill()
    vars = { ...vars, ...changes.vars }
    await start(Number(port))
  }

  function stop() {
    return kill().finally(() => rm(stateDir, { recursive: true, force: true }))
  }

  const { origin: url, port } = await start(0).catch(async (error) => {
    await stop()
    throw error
  })
  /** Needs `inspect`, and changes with each restart. */
  const inspectorUrl = async () => new URL('/rondo', await miniflare?.getInspectorURL())
  return { ...createClient(url), url, stateDir, logs, kill, restart, stop, inspectorUrl }
}

type Server = {
  build: Build
  assetsDir?: string
  vars: Vars
  stateDir: string
  port: number
  logs: string[]
  inspect?: boolean
  outbound?: string
}

function createMiniflare({ build, assetsDir, vars, stateDir, port, logs, inspect, outbound }: Server) {
  return new Miniflare(
    convertV4MiniflareOptions({
      host: '127.0.0.1',
      port,
      cf: false,
      inspectorPort: inspect ? 0 : undefined,
      // The layout of `wrangler dev --persist-to`, so that either can open the other's state.
      resourcePersistencePath: join(stateDir, 'v3'),
      handleStructuredLogs: ({ message }) => void logs.push(message),
      // Miniflare replaces a workerd that died by itself, and the test would see only a closed connection.
      unsafeHandleRuntimeRestart: () => console.error(['workerd died. Its last lines:', ...logs.slice(-40)].join('\n')),
      workers: [
        {
          ...build.options,
          name: 'rondo',
          unsafeInspectorProxy: inspect,
          assets: assetsDir ? { directory: assetsDir, routerConfig: { has_user_worker: true } } : undefined,
          outboundService: outbound ? (request) => redirect(request, outbound) : undefined,
          modulesRoot: build.dir,
          modules: build.modules.map((module) => ({ ...module, path: join(build.dir, module.path) })),
          bindings: { ...build.options.bindings, ...asText(vars) },
        },
      ],
    }),
  )
}

async function redirect(request: Request, origin: string) {
  const { pathname, search } = new URL(request.url)
  const body = request.body && (await request.arrayBuffer())
  return fetch(origin + pathname + search, { method: request.method, headers: request.headers, body })
}

function asText(vars: Vars): Record<string, string> {
  return Object.fromEntries(
    Object.entries(vars)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  )
}
