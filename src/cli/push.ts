import { singular } from '../catalog/entry.ts'
import type { Client, JsonObject } from '../client/index.ts'
import { hidingWarnings } from './bundled-files.ts'
import { inDependencyOrder } from './dependencies.ts'
import { examine, type Finding, isSound, printFindings, readGiven } from './findings.ts'
import { connect, isRefusal, type ServerOptions } from './server.ts'
import { isNamed, type NamedFile } from './surroundings.ts'
import { EXIT, notes, results } from './terminal.ts'

export type Pushed = Finding & { version?: string }

async function introduce(client: Client, { name, value }: NamedFile) {
  try {
    await client.catalog.get('roles', name)
  } catch (thrown) {
    if (!isRefusal(thrown, 'role_not_found')) throw thrown
    await client.catalog.publish('roles', name, { ...(value as JsonObject), workflows: [] })
  }
}

/** Publishes the files in dependency order, up to the first that is refused. Gives each outcome as it comes. */
export async function* publish(options: ServerOptions, files: NamedFile[]): AsyncGenerator<Pushed> {
  const client = connect(options)
  const { ordered, circular } = inDependencyOrder(files, files)
  const broken = examine(ordered).filter((finding) => !isSound(finding))
  if (broken.length > 0) return yield* broken
  for (const each of ordered) {
    const { path: file, kind, name, text } = each
    const hiding = await hidingWarnings(client, each, options)
    try {
      // The role's own turn reports what is wrong with it, with lines.
      for (const role of kind === 'protocols' ? [] : circular.splice(0))
        await introduce(client, role).catch(
          (thrown) => isRefusal(thrown, 'invalid_definition') || Promise.reject(thrown),
        )
      const published = await client.catalog.publish(kind, name, text)
      yield { file, kind, errors: [], ...published, warnings: [...published.warnings, ...hiding] }
    } catch (thrown) {
      if (!isRefusal(thrown, 'invalid_definition')) throw thrown
      yield { file, kind, name, errors: thrown.problem.errors ?? [{ path: '', message: thrown.message }], warnings: [] }
      return
    }
  }
}

export const describePushed = ({ kind, name, version }: Pushed): string =>
  `${kind && singular(kind)} ${name} ${version}`

export async function push(paths: string[], options: ServerOptions): Promise<number> {
  const files = await readGiven(paths)
  const named = files.filter(isNamed)
  const broken: Pushed[] = examine(files).filter((finding) => !isSound(finding))
  const outcomes: Pushed[] = []
  for await (const outcome of broken.length > 0 ? broken : publish(options, named)) {
    outcomes.push(outcome)
    if (options.json) continue
    printFindings([outcome], notes)
    if (outcome.version) results.line(describePushed(outcome))
  }
  const ok = outcomes.every(isSound)
  if (options.json) results.json({ ok, files: outcomes })
  if (!ok) notes.line(`${outcomes.filter(isSound).length} of ${files.length} published`)
  return ok ? EXIT.ok : EXIT.failed
}
