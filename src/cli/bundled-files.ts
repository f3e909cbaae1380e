import { setTimeout } from 'node:timers/promises'
import type { Issue } from '../base/issue.ts'
import { singular, versionOf } from '../catalog/entry.ts'
import type { Client, Definition } from '../client/index.ts'
import { isWatchedBy } from './dev/presence.ts'
import { DEFAULT_URL, isRefusal, nextCommand, type ServerOptions } from './server.ts'
import type { NamedFile } from './surroundings.ts'

// A project's files are bundled into its Worker. A published copy hides such a file, and with it every later edit.

const RELOAD_MS = 30_000
const POLL_MS = 200

const isWatched = ({ url }: ServerOptions, { path }: NamedFile) => isWatchedBy(url || DEFAULT_URL, path)

function currentOf(client: Client, { kind, name }: NamedFile): Promise<Definition | undefined> {
  return client.catalog.get(kind, name).catch((thrown) => {
    if (isRefusal(thrown, `${singular(kind)}_not_found`)) return undefined
    throw thrown
  })
}

/** A development server does not load a file that has errors. */
async function hasErrors(client: Client, { kind, text }: NamedFile): Promise<boolean> {
  if (kind !== 'workflows') return false
  return client.catalog.validate(text).then(
    () => false,
    (thrown) => isRefusal(thrown, 'invalid_definition') || Promise.reject(thrown),
  )
}

/** Whether the Worker itself has the file as it is now. A development server is given time to load a fresh edit. */
export async function isBundled(client: Client, file: NamedFile, options: ServerOptions): Promise<boolean> {
  for (const end = Date.now() + RELOAD_MS; ; await setTimeout(POLL_MS)) {
    const current = await currentOf(client, file)
    if (current && !current.bundled) return false
    if (current?.version === versionOf(file.value)) return true
    if (!isWatched(options, file) || Date.now() > end || (await hasErrors(client, file))) return false
  }
}

/** The warning to give with publishing this file, if the copy will hide a definition of the Worker's. */
export async function hidingWarnings(client: Client, file: NamedFile, options: ServerOptions): Promise<Issue[]> {
  const { kind, name } = file
  if (kind === 'triggers' || !(isWatched(options, file) || (await currentOf(client, file))?.bundled)) return []
  const undo = nextCommand(options, 'delete', singular(kind), name)
  const message = `the published copy hides the Worker's own ${singular(kind)}, and any later change to it. To undo that: ${undo}`
  return [{ path: '', message }]
}
