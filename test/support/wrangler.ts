import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { commandFor, wranglerEnv } from '../../scripts/launch/tasks.js'
import { createClient, until } from './client.ts'

/** Runs what `npm start` runs, on a free port and with state of its own. Wrangler puts a proxy before the Worker. */
export async function startWrangler(flags: string[] = []) {
  const dir = await mkdtemp(join(tmpdir(), 'rondo-wrangler-'))
  // Naming a file keeps Wrangler away from the developer's .dev.vars.
  const envFile = join(dir, 'empty.env')
  await writeFile(envFile, '')
  const args = commandFor('start', [...flags, '--port', '0', '--persist-to', dir, '--env-file', envFile])
  const child = spawn(process.execPath, args, {
    cwd: resolve(import.meta.dirname, '../..'),
    env: { ...process.env, ...wranglerEnv, NO_COLOR: '1', WRANGLER_REGISTRY_PATH: join(dir, 'registry') },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  const exited = once(child, 'exit')
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk))

  async function stop() {
    child.kill()
    await exited
    await rm(dir, { recursive: true, force: true, maxRetries: 5 })
  }

  const url = await until(() => /Ready on (http:[\w/.:]+)/.exec(output)?.[1], { timeoutMs: 55_000 }).catch(async () => {
    await stop()
    throw new Error(`Wrangler did not start:\n${output}`)
  })
  return { ...createClient(url), url, stop }
}
