import { fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { postgres, restateServer } from './install.ts'
import { runAt, type System } from './system.ts'

// Settings in the shell could turn on telemetry or tracing, turn off syncing, or name somebody's real database.
const PEER_SETTING = /^(LANGSMITH_|LANGCHAIN_|RESTATE_|DBOS_|OTEL_|PG)/
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !PEER_SETTING.test(name))),
  RESTATE_LOGGING: 'ERROR',
}

export async function startLangGraph(mode: 'shipped' | 'fsync'): Promise<System> {
  const { url, ...peer } = await start('langgraph', { mode })
  return { ...peer, run: runAt(url) }
}

export async function startRestate(): Promise<System> {
  const { url, ...peer } = await start('restate', { program: restateServer })
  // RocksDB keeps recent data in memory and in its log, so it has nothing like pages in use.
  return { ...peer, run: runAt(url, '/run'), size: async () => Number.NaN }
}

export async function startDbos(): Promise<System> {
  const { url, ...peer } = await start('dbos', postgres)
  return { ...peer, run: runAt(url), size: async () => Number(await (await fetch(`${url}/size`)).text()) }
}

/** Runs a file of `workers/`, whose side of this is in `workers/peer.js`. */
async function start(name: string, settings: object) {
  const stateDir = await mkdtemp(join(tmpdir(), `${name}-`))
  const script = join(import.meta.dirname, `../workers/${name}.js`)
  const child = fork(script, [JSON.stringify({ ...settings, stateDir })], {
    env,
    execArgv: ['--no-deprecation'],
    stdio: ['ignore', 2, 2, 'ipc'],
  })
  const exited = once(child, 'exit')
  async function stop() {
    child.kill()
    await exited
    await rm(stateDir, { recursive: true, force: true })
  }
  const [url] = await Promise.race([once(child, 'message'), exited])
  if (typeof url === 'string') return { url, stateDir, stop }
  await stop()
  throw new Error(`${script} did not start`)
}
