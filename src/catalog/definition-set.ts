import { formatIssue, type Issue, quote, Report, type Result } from '../base/issue.ts'
import { isObject, type Json } from '../base/json.ts'
import type { Known } from '../graph/check/calls.ts'
import { compileSource, compileToRun } from '../graph/compile.ts'
import { buildManifest } from '../graph/manifest.ts'
import { buildRole } from '../graph/role.ts'
import { readSource } from '../graph/source.ts'
import { KINDS, type Kind, singular } from './entry.ts'
import { isPrechecked } from './prechecked.ts'
import { checkFields, checkManifest, checkRole, checkTrigger } from './references.ts'

export type Sources = Record<Kind, (string | object)[]>

/** Definitions by kind and name, for checking and running where there is no tenant's catalog. */
export type DefinitionSet = Record<Kind, Map<string, Json>>

/** A later definition hides an earlier one of the same name. One without a readable name is left out. */
export function collectDefinitions(...layers: Partial<Sources>[]): DefinitionSet {
  const entries = (source: string | object): [string, Json][] => {
    const read = readSource(source)
    const value = read.ok ? read.value.value : null
    return isObject(value) && typeof value.name === 'string' ? [[value.name, value]] : []
  }
  return Object.fromEntries(
    KINDS.map((kind) => [kind, new Map(layers.flatMap((layer) => layer[kind] ?? []).flatMap(entries))]),
  ) as DefinitionSet
}

export function knownIn(definitions: DefinitionSet): Known {
  const built = <T>(kind: Kind, build: (definition: Json, report: Report) => T | undefined) =>
    new Map(
      [...definitions[kind]].flatMap(([name, definition]): [string, T][] => {
        const value = build(definition, new Report())
        return value ? [[name, value]] : []
      }),
    )
  return {
    workflows: [...definitions.workflows.keys()],
    protocols: [...definitions.protocols.keys()],
    roles: [...definitions.roles.keys()],
    manifests: built('protocols', buildManifest),
    roleDefinitions: built('roles', buildRole),
    subgraphs: built('workflows', (definition) => {
      const result = compileToRun(definition as object)
      return result.ok ? result.value : undefined
    }),
  }
}

const CHECKS = { protocols: checkManifest, roles: checkRole, triggers: checkTrigger }

/** Accepts and refuses what `checkDefinition` does, without the work of checking fields. */
function checkToRun(kind: Kind, source: string | object, known?: Known): Result<unknown> {
  if (kind === 'workflows') return compileToRun(source, known)
  const read = readSource(source)
  if (!read.ok) return read
  const report = new Report(read.value.locate)
  return report.result<unknown>(CHECKS[kind](read.value.value, report, known))
}

/** What publishing checks, short of a Worker's code and secrets. Without `known`, names are taken on trust. */
export function checkDefinition(kind: Kind, source: string | object, known?: Known): Result<{ name: string }> {
  const read = readSource(source)
  if (!read.ok) return read
  if (kind === 'workflows') return compileSource(read.value, known)
  const report = new Report(read.value.locate)
  const checked = CHECKS[kind](read.value.value, report, known)
  if (checked) checkFields(checked, read.value, report, known)
  return report.result<{ name: string }>(checked)
}

/** A definition's name, as far as it can be told even from text that does not parse. */
export function nameOf(source: string | object): string | undefined {
  const [parsed] = collectDefinitions({ workflows: [source] }).workflows.keys()
  return parsed ?? (typeof source === 'string' ? /^name: *["']?([\w-]+)/m.exec(source)?.[1] : undefined)
}

const describe = (issue: Issue) => `  ${issue.line ? `line ${issue.line}: ` : ''}${formatIssue(issue)}`

/** Throws an error that names each definition that does not compile. `taker` is the function that was given them. */
export function requireValid(sources: Partial<Sources>, taker: string, known?: Known): void {
  const faults = KINDS.flatMap((kind) =>
    (sources[kind] ?? []).flatMap((source, index) => {
      if (!known && isPrechecked(kind, source)) return []
      const result = checkToRun(kind, source, known)
      if (result.ok) return []
      const name = nameOf(source)
      const which = name === undefined ? `number ${index + 1}` : quote(name)
      return [`the ${singular(kind)} ${which}, given to ${taker}, does not compile:`, ...result.errors.map(describe)]
    }),
  )
  if (faults.length > 0) throw new Error(faults.join('\n'))
}
