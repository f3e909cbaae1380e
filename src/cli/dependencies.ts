import { Report } from '../base/issue.ts'
import type { Kind } from '../catalog/entry.ts'
import { compile } from '../graph/compile.ts'
import { buildRole } from '../graph/role.ts'
import { buildTrigger } from '../graph/trigger.ts'
import type { NamedFile } from './surroundings.ts'

function referencesOf({ kind, text, value }: NamedFile): { kind: Kind; name: string }[] {
  if (kind === 'protocols') return []
  if (kind === 'roles') return buildRole(value, new Report())?.references ?? []
  if (kind === 'triggers') return [{ kind: 'workflows', name: buildTrigger(value, new Report())?.workflow ?? '' }]
  const result = compile(text)
  return result.ok ? result.value.references : []
}

/**
 * `wanted` and what they need of `available`, each after its needs. A role that one of its own workflows uses cannot
 * come both before and after it, so it is also among `circular`, to be published once without them.
 */
export function inDependencyOrder(wanted: NamedFile[], available: NamedFile[]) {
  const needs = new Map(
    available.map((file) => [
      file,
      referencesOf(file).flatMap(
        ({ kind, name }) => available.find((one) => one.kind === kind && one.name === name) ?? [],
      ),
    ]),
  )
  const reachedFrom = (starts: NamedFile[]) => {
    const reached = new Set(starts)
    for (const file of reached) for (const needed of needs.get(file) ?? []) reached.add(needed)
    return reached
  }
  const all = [...reachedFrom(wanted)]
  const circular = all.filter((file) => file.kind === 'roles' && reachedFrom(needs.get(file) ?? []).has(file))
  const seen = new Set<NamedFile>()
  const ordered: NamedFile[] = []
  const visit = (file: NamedFile) => {
    if (seen.has(file)) return
    seen.add(file)
    for (const needed of needs.get(file) ?? []) if (!circular.includes(needed)) visit(needed)
    ordered.push(file)
  }
  for (const file of all.filter(({ kind }) => kind === 'protocols')) visit(file)
  for (const file of all) visit(file)
  return { ordered, circular }
}
