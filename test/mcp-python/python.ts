import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'
import { type Untyped, until } from '../support/client.ts'

const exec = promisify(execFile)
const isWindows = process.platform === 'win32'
// The warnings are about the SDK's own dependencies and deprecations.
const script = (name: string) => ['-W', 'ignore', join(import.meta.dirname, name)]

/** Installs one version of the SDK in a virtual environment of its own, and gives that environment's Python. */
export async function install(version: string): Promise<string> {
  const folder = resolve('.build/mcp-python', version)
  const python = join(folder, isWindows ? 'Scripts/python.exe' : 'bin/python')
  if (!existsSync(python))
    await exec(isWindows ? 'python' : 'python3', ['-m', 'venv', '--clear', folder]).catch((cause) => {
      throw new Error('These tests need Python 3.10 or later on PATH, with its venv module', { cause })
    })
  await exec(python, ['-m', 'pip', 'install', '--quiet', `mcp==${version}`])
  return python
}

/** Starts server.py. `notes` gathers what it reports: its port, its requests, and what becomes of the slow tool. */
export async function startServer(python: string, options: object) {
  const child = spawn(python, [...script('server.py'), JSON.stringify(options)], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const exited = once(child, 'exit')
  const stop = async () => void (child.kill('SIGKILL') && (await exited))
  const notes: Untyped[] = []
  createInterface(child.stdout).on('line', (line) => notes.push(JSON.parse(line)))
  const { port } = await until(() => notes[0], { timeoutMs: 60_000 }).catch(async (error) => {
    await stop()
    throw error
  })
  return { url: `http://127.0.0.1:${port}/mcp`, notes, stop }
}

/** Runs client.py, and gives what it saw. */
export async function runClient(python: string, url: string, mode: string): Promise<Untyped> {
  const { stdout, stderr } = await exec(python, [...script('client.py'), url, mode])
  return { ...JSON.parse(stdout), stderr }
}
