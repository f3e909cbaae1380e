import { existsSync } from 'node:fs'
import { examineWorker, readWorkerDefinitions } from '../../scripts/project/worker-definitions.ts'
import { collectDefinitions, knownIn, type Sources } from '../catalog/definition-set.ts'
import { KINDS } from '../catalog/entry.ts'
import type { Known } from '../graph/compile.ts'
import { type DefinitionFile, readDefinitions } from './definitions.ts'
import { examine, isSound, printFindings, readGiven } from './findings.ts'
import { codeProtocolsNear, neighboursOf } from './surroundings.ts'
import { EXIT, isWatched, notes, results } from './terminal.ts'
import { shippedIn, withExtensionHint } from './worker-sources.ts'

const UNSEEN =
  'A protocol that is code in your Worker, or that exists only on a server, cannot be seen from here. Name it with --protocol <name>.'

type Options = { protocol?: string[]; json?: boolean; strict?: boolean }

/** There may be none, since a project can have all of its workflows in code. */
const projectFiles = async () => (existsSync('workflows') ? readDefinitions(['workflows']) : [])

/** What the files may refer to: what Rondo ships, the Worker's own definitions, their neighbours and `named` protocols. */
async function knownTo(
  files: DefinitionFile[],
  shipped: Sources[],
  inWorker: Sources[],
  named: string[],
): Promise<Known> {
  const atHand = [...(await neighboursOf(files)), ...files]
  const local = KINDS.map((kind) => [kind, atHand.filter((file) => file.kind === kind).map(({ text }) => text)])
  const own = [...inWorker, Object.fromEntries(local)]
  const known = knownIn(collectDefinitions(...shipped, ...own))
  // A code protocol that is known only by its name hides a shipped one, so that one's schemas do not apply.
  const { protocols } = collectDefinitions(...own)
  const unseen = [...(await codeProtocolsNear(files)), ...named].filter((name) => !protocols.has(name))
  const manifests = new Map([...(known.manifests ?? [])].filter(([name]) => !unseen.includes(name)))
  return { ...known, manifests, protocols: [...known.protocols, ...unseen] }
}

export async function validate(paths: string[], options: Options): Promise<number> {
  const { sources, hasMcp, main } = await shippedIn('.')
  const worker = main === undefined ? undefined : await readWorkerDefinitions(main)
  const isWholeProject = worker !== undefined && paths.length === 0
  const files = await (isWholeProject ? projectFiles() : readGiven(paths))
  const named = (options.protocol ?? []).flatMap((names) => names.split(','))
  const known = { ...(await knownTo(files, sources, worker?.layers ?? [], named)), hasMcp }
  const findings = examine(files, known).map((finding) => ({
    ...finding,
    errors: finding.errors.map(withExtensionHint),
  }))
  if (isWholeProject) findings.push(...examineWorker(worker, known))
  const ok = findings.every((finding) => isSound(finding) && !(options.strict && finding.warnings.length > 0))

  if (worker?.fault) notes.line(`${worker.main}: ${worker.fault}`)
  if (options.json) results.json({ ok, files: findings })
  else printFindings(findings, results)
  if (
    findings.some(({ errors }) =>
      errors.some(({ message }) => message.startsWith('no protocol ') && !message.includes('It comes with')),
    )
  )
    notes.line(UNSEEN)
  if (ok && isWatched() && !options.json)
    notes.line(files.length === 1 ? '1 definition is valid' : `${files.length} definitions are valid`, 'green')
  return ok ? EXIT.ok : EXIT.failed
}
