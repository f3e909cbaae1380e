import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { stringifyJson } from '../../base/json-text.ts'

// A development server leaves a note in its project, so that other commands know that it loads `workflows/` by itself.

const NOTE = '.wrangler/rondo/dev.json'

/** `port` is 0 if the system chose it. */
type Note = { pid: number; port: number }

export function announceServer(port: number): void {
  const path = resolve(NOTE)
  writeFileSync(path, stringifyJson({ pid: process.pid, port } satisfies Note))
  process.once('exit', () => rmSync(path, { force: true }))
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** Whether the server at `url` is a development server that watches this file. */
export function isWatchedBy(url: string, file: string): boolean {
  const { hostname, port } = new URL(url)
  if (!['127.0.0.1', 'localhost', '[::1]'].includes(hostname)) return false
  for (let folder = dirname(resolve(file)); folder !== dirname(folder); folder = dirname(folder)) {
    const path = join(dirname(folder), NOTE)
    if (folder !== join(dirname(folder), 'workflows') || !existsSync(path)) continue
    const note: Note = JSON.parse(readFileSync(path, 'utf8'))
    return isAlive(note.pid) && [0, Number(port)].includes(note.port)
  }
  return false
}
