import { suggest } from '../base/issue.ts'
import { collectDefinitions, type DefinitionSet, knownIn, requireValid } from '../catalog/definition-set.ts'
import { type Extension, sourcesOf } from '../extension.ts'
import { type Bundle, loadPlan, loadRole, loadWorkflow } from '../graph/compile.ts'
import type { Plan, Reference } from '../graph/plan.ts'
import type { Scripts } from './scripts.ts'

type Definitions = Partial<Record<'workflows' | 'roles' | 'manifests', (string | object)[]>>

export type PlanOptions = Definitions & {
  /** The Worker's extensions, whose definitions can then be referred to. The default is all that `rondo` bundles. */
  extensions?: readonly Extension[]
}

let everythingBundled: DefinitionSet | undefined

async function definitionsWith(extensions: PlanOptions['extensions']): Promise<DefinitionSet> {
  // On demand, since the contract suite is used where YAML cannot be imported.
  const { coreSources, extensionSources } = await import('../../workflows/index.ts')
  if (!extensions) {
    everythingBundled ??= collectDefinitions(coreSources, ...Object.values(extensionSources))
    return everythingBundled
  }
  for (const extension of extensions)
    requireValid(sourcesOf(extension), `runWorkflow by the extension "${extension.name}"`)
  return collectDefinitions(coreSources, ...extensions.map(sourcesOf))
}

/**
 * Compiles a workflow, or finds it by name, with all that it refers to. Throws if any of that does not compile. `planOf`
 * gives the plan of a child.
 */
export async function plansFor(
  workflow: string | object,
  { workflows = [], roles = [], manifests = [], extensions }: PlanOptions,
  scripts: Scripts['protocols'],
): Promise<{ plan: Plan; planOf(workflow: string): Plan }> {
  const bundled = await definitionsWith(extensions)
  const isName = typeof workflow === 'string' && /^[\w-]+$/.test(workflow)
  const declared = new Set([
    ...bundled.protocols.keys(),
    ...collectDefinitions({ protocols: manifests }).protocols.keys(),
  ])
  const scripted = Object.entries(scripts).flatMap(([name, script]) => {
    if (typeof script === 'function') return declared.has(name) ? [] : [{ name, code: name }]
    const { load: _, ...manifest } = script
    return [{ ...manifest, name, code: name }]
  })
  const given = {
    workflows: isName ? workflows : [...workflows, workflow],
    roles,
    protocols: [...manifests, ...scripted],
  }
  const definitions = collectDefinitions(given)
  for (const kind of ['workflows', 'protocols', 'roles'] as const)
    definitions[kind] = new Map([...bundled[kind], ...definitions[kind]])
  requireValid(given, 'runWorkflow', knownIn(definitions))

  const [main = ''] = isName ? [workflow] : collectDefinitions({ workflows: [workflow] }).workflows.keys()
  if (!definitions.workflows.has(main))
    throw new Error(`runWorkflow has no workflow "${main}". ${suggest(main, definitions.workflows.keys())}`)
  const plans = new Map<string, Plan>()
  const planOf = (name: string) => {
    const plan = plans.get(name) ?? planIn(definitions, name)
    plans.set(name, plan)
    return plan
  }
  return { plan: planOf(main), planOf }
}

function planIn(definitions: DefinitionSet, main: string): Plan {
  const bundle: Required<Bundle> = { main, workflows: {}, protocols: {}, roles: {} }
  const pending: Reference[] = [{ kind: 'workflows', name: main, path: [] }]
  for (const { kind, name, isChild } of pending) {
    const definition = definitions[kind].get(name)
    if (isChild || definition === undefined || Object.hasOwn(bundle[kind], name)) continue
    bundle[kind][name] = definition
    if (kind !== 'protocols') pending.push(...(kind === 'roles' ? loadRole : loadWorkflow)(definition).references)
  }
  return loadPlan(bundle)
}
