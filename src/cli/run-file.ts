import { versionOf } from '../catalog/entry.ts'
import { isBundled } from './bundled-files.ts'
import { readDefinition } from './definitions.ts'
import { inDependencyOrder } from './dependencies.ts'
import { examine, isSound, printFindings } from './findings.ts'
import { describePushed, publish } from './push.ts'
import { connect, type ServerOptions } from './server.ts'
import { type NamedFile, neighboursOf } from './surroundings.ts'
import { EXIT, isWatched, misuse, notes, Stop } from './terminal.ts'

/** Sees to it that the server has a workflow's file and the neighbours that it needs. It publishes those that it lacks. */
export async function provideFile(
  path: string,
  options: ServerOptions,
): Promise<{ workflow: string; version: string }> {
  const file = await readDefinition(path)
  const refusal = new Stop(EXIT.failed, 'invalid_definition', `${path} was not run`)
  if (file.kind && file.kind !== 'workflows')
    throw misuse(`${path} is one of the ${file.kind}, and only a workflow can be run`)
  const needed = file.kind ? inDependencyOrder([file], [file, ...(await neighboursOf([file]))]).ordered : []
  const broken = examine(file.kind ? needed : [file]).filter((finding) => !isSound(finding))
  printFindings(broken, notes)
  if (!file.kind || broken.length > 0) throw refusal

  const client = connect(options)
  const lacking: NamedFile[] = []
  for (const each of needed) if (!(await isBundled(client, each, options))) lacking.push(each)
  for await (const outcome of publish(options, lacking)) {
    printFindings([outcome], notes)
    if (!isSound(outcome)) throw refusal
    if (isWatched()) notes.line(`published ${describePushed(outcome)}`, 'dim')
  }
  return { workflow: file.name, version: versionOf(file.value) }
}
