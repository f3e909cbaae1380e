import { collectDefinitions, knownIn } from '../catalog/definition-set.ts'
import { KINDS } from '../catalog/entry.ts'
import { examine, isSound, printFindings, readGiven } from './findings.ts'
import { codeProtocolsNear, neighboursOf } from './surroundings.ts'
import { EXIT, isWatched, notes, results } from './terminal.ts'
import { shippedIn, withExtensionHint } from './worker-sources.ts'

const UNSEEN =
  'A protocol that is code in your Worker, or that exists only on a server, cannot be seen from here. Name it with --protocol <name>.'

export async function validate(
  paths: string[],
  options: { protocol?: string[]; json?: boolean; strict?: boolean },
): Promise<number> {
  const files = await readGiven(paths)
  const atHand = [...(await neighboursOf(files)), ...files]
  const local = KINDS.map((kind) => [kind, atHand.filter((file) => file.kind === kind).map(({ text }) => text)])
  const { sources, hasMcp } = await shippedIn('.')
  const known = { ...knownIn(collectDefinitions(...sources, Object.fromEntries(local))), hasMcp }
  const code = [...(await codeProtocolsNear(files)), ...(options.protocol ?? []).flatMap((names) => names.split(','))]
  // A code protocol hides a bundled one of its name, and its schemas cannot be seen from here.
  const isOwn = (name: string) => atHand.some((file) => file.kind === 'protocols' && file.name === name)
  const manifests = new Map([...(known.manifests ?? [])].filter(([name]) => isOwn(name) || !code.includes(name)))
  const findings = examine(files, { ...known, manifests, protocols: [...known.protocols, ...code] }).map((finding) => ({
    ...finding,
    errors: finding.errors.map(withExtensionHint),
  }))
  const ok = findings.every((finding) => isSound(finding) && !(options.strict && finding.warnings.length > 0))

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
