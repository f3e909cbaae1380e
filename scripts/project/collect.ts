import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { messageOf } from '../../src/base/failure.ts'
import { formatIssue, type Issue, quote } from '../../src/base/issue.ts'
import { checkDefinition, collectDefinitions, knownIn, type Sources } from '../../src/catalog/definition-set.ts'
import { KINDS, type Kind, singular } from '../../src/catalog/entry.ts'
import { type DefinitionFile, readDefinition, readDefinitions } from '../../src/cli/definitions.ts'
import { shippedIn, withExtensionHint } from '../../src/cli/worker-sources.ts'
import { sourcesOf } from '../../src/extension.ts'
import { CODE_FILE, type CodeManifest, EXTENSIONS_FILE, readCodeManifests, readExtensions } from './code.ts'
import { examineWorker, readWorkerDefinitions } from './worker-definitions.ts'

export const FOLDER = 'workflows'
export const GENERATED = '.wrangler/rondo/definitions.js'

type Definition = { path: string; kind: Kind; name: string; text: string }
export type Collection = { definitions: Definition[]; code: CodeManifest[]; messages: string[]; isSound: boolean }

const textsOf = (definitions: Definition[], kind: Kind) =>
  definitions.filter((definition) => definition.kind === kind).map(({ text }) => text)

function knownWith(inWorker: Sources[], definitions: Definition[], code: CodeManifest[]) {
  const own = Object.fromEntries(KINDS.map((kind) => [kind, textsOf(definitions, kind)]))
  return knownIn(
    collectDefinitions(...inWorker, own, {
      protocols: code.map((manifest) => ({ ...manifest, code: manifest.name })),
    }),
  )
}

/** A file that was a definition is not passed over as other data while it is half written. */
async function readFiles(before: Definition[]): Promise<DefinitionFile[]> {
  const files = existsSync(FOLDER) ? await readDefinitions([FOLDER]) : []
  const passedOver = before.filter(({ path }) => existsSync(path) && !files.some((file) => file.path === path))
  return [...files, ...(await Promise.all(passedOver.map(({ path }) => readDefinition(path))))]
}

/** Reads and checks the project's definitions. A file at fault keeps the version that it has in `previous`. */
export async function collect(previous?: Collection): Promise<Collection> {
  const before = previous?.definitions ?? []
  const lastGood = (path: string) => before.filter((definition) => definition.path === path)
  const messages: string[] = []
  let isSound = true
  function say(path: string, level: 'error' | 'warning', issues: Issue[]) {
    if (level === 'error' && issues.length > 0) isSound = false
    for (const issue of issues) {
      messages.push(`${path}:${issue.line ?? 1}:${issue.column ?? 1}: ${level}: ${formatIssue(issue)}`)
    }
  }

  const code = await readCodeManifests().catch((thrown) => {
    say(CODE_FILE, 'error', [{ path: '', message: messageOf(thrown) }])
    return previous?.code ?? []
  })

  // Only a warning, since a project may have a file of this name for some other purpose.
  const extensions = await readExtensions()
    .then((list) => list.map(sourcesOf))
    .catch((thrown) => {
      say(EXTENSIONS_FILE, 'warning', [{ path: '', message: `its extensions cannot be read: ${messageOf(thrown)}` }])
      return []
    })

  const found: Definition[] = []
  const kept: Definition[] = []
  for (const file of await readFiles(before)) {
    const { path } = file
    const twin = found.find(({ kind, name }) => kind === file.kind && name === file.name)
    if (file.errors) {
      say(path, 'error', file.errors)
      kept.push(...lastGood(path))
    } else if (twin) {
      say(path, 'error', [
        { path: 'name', message: `${twin.path} has the ${singular(twin.kind)} ${quote(twin.name)} too` },
      ])
    } else if (file.kind === 'triggers') {
      say(path, 'warning', [{ path: '', message: 'a trigger belongs to one tenant. Publish it with rondo push' }])
    } else found.push(file)
  }

  const { sources, hasMcp, main } = await shippedIn('.')
  const worker = main === undefined ? undefined : await readWorkerDefinitions(main)
  const inWorker = [...sources, ...extensions, ...(worker?.layers ?? [])]
  const known = { ...knownWith(inWorker, [...kept, ...found], code), hasMcp }
  if (worker?.fault) say(worker.main, 'warning', [{ path: '', message: worker.fault }])
  for (const { file, errors, warnings } of worker ? examineWorker(worker, known) : []) {
    say(file, 'error', errors)
    say(file, 'warning', warnings)
  }
  const checked = found.flatMap((definition) => {
    const result = checkDefinition(definition.kind, definition.text, known)
    if (!result.ok) say(definition.path, 'error', result.errors.map(withExtensionHint))
    say(definition.path, 'warning', result.warnings)
    return result.ok ? [definition] : lastGood(definition.path)
  })
  const definitions = [...kept, ...checked].sort((a, b) => (a.path < b.path ? -1 : 1))
  return { definitions, code, messages, isSound }
}

/** Writes the module behind `rondo/definitions`, unless it would be the same: a write restarts the Worker. */
export function generate({ definitions }: Collection): void {
  const texts = (kind: Kind) => textsOf(definitions, kind)
  const value = { workflows: texts('workflows'), roles: texts('roles'), manifests: texts('protocols') }
  const text = `export const definitions = ${JSON.stringify(value, null, 2)}\n`
  if (existsSync(GENERATED) && readFileSync(GENERATED, 'utf8') === text) return
  mkdirSync(dirname(GENERATED), { recursive: true })
  writeFileSync(GENERATED, text)
}
