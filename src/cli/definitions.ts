import { isUtf8 } from 'node:buffer'
import { readdir, readFile, stat } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { Issue } from '../base/issue.ts'
import { isObject, type Json } from '../base/json.ts'
import type { Kind } from '../catalog/entry.ts'
import { readSource } from '../graph/source.ts'

/** A file that holds a definition, or else the `errors` that keep its kind and name from being told. */
export type DefinitionFile = { path: string; text: string } & (
  | { kind: Kind; name: string; value: Json; errors?: undefined }
  | { kind?: undefined; name?: undefined; value?: Json; errors: Issue[] }
)

// Roles come before protocols, since a role may have a `model` too.
const MARKS: [Kind, string[]][] = [
  ['workflows', ['nodes', 'edges']],
  ['roles', ['instructions', 'tools', 'tool_budget']],
  ['triggers', ['webhook', 'cron', 'on', 'workflow']],
  ['protocols', ['http', 'mcp', 'model', 'code']],
]

const NO_KIND =
  'this is no definition. A workflow has `nodes`, a role `instructions`, a trigger `webhook`, `cron` or `on`, and a protocol `http`, `mcp`, `model` or `code`'

export const hasDefinitionSuffix = (path: string): boolean => /\.(ya?ml|json)$/i.test(path)

async function filesUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true })
  const found = await Promise.all(
    entries
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .map((entry) => {
        const path = join(folder, entry.name)
        return entry.isDirectory() ? filesUnder(path) : hasDefinitionSuffix(path) ? [path] : []
      }),
  )
  return found.flat().sort()
}

export async function readDefinition(path: string): Promise<DefinitionFile> {
  const bytes = await readFile(path)
  const refuse = (message: string) => [{ path: '', line: 1, column: 1, message }]
  if (!isUtf8(bytes)) return { path, text: '', errors: refuse('the text is not UTF-8. Save the file as UTF-8') }
  const text = bytes.toString()
  const read = readSource(text)
  if (!read.ok) return { path, text, errors: read.errors }
  const { value } = read.value
  const [kind] = MARKS.find(([, keys]) => isObject(value) && keys.some((key) => Object.hasOwn(value, key))) ?? []
  if (!kind || !isObject(value)) return { path, text, value, errors: refuse(NO_KIND) }
  if (typeof value.name !== 'string') return { path, text, value, errors: refuse('the definition needs a `name`') }
  return { path, text, value, kind, name: value.name }
}

/** Other data may lie in a folder. What might be a definition gone wrong is kept, so that it is reported. */
function isOtherData({ kind, value, path }: DefinitionFile): boolean {
  if (/(^|[\\/])(package(-lock)?|[tj]sconfig.*|wrangler|biome)\.json$/.test(path)) return true
  if (kind || value === undefined) return false
  return !isObject(value) || (!(path.match(/\.ya?ml$/i) && 'name' in value) && !('nodes' in value))
}

/** Reads the files named, and the YAML and JSON files under the folders named. Rejects if a path does not exist. */
export async function readDefinitions(paths: string[]): Promise<DefinitionFile[]> {
  const files = new Map<string, DefinitionFile>()
  for (const given of paths) {
    const isFolder = (await stat(given)).isDirectory()
    for (const path of isFolder ? await filesUnder(given) : [given]) {
      const file = await readDefinition(path)
      if (!isFolder || !isOtherData(file)) files.set(resolve(path), file)
    }
  }
  return [...files.values()]
}
