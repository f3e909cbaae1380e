import { Failure } from '../base/failure.ts'
import type { Json } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { sizeOf, tooLarge } from '../base/size.ts'
import { COMPLETION_WORKFLOW } from '../engine/supplied-chat.ts'
import { type Bundle, CHAT_WORKFLOW, loadRole, loadWorkflow } from '../graph/compile.ts'
import type { Reference, Workflow } from '../graph/plan.ts'
import type { Role } from '../graph/role.ts'
import { sha256 } from '../platform/hash.ts'
import type { Catalog } from './catalog.ts'
import { digestOf, memoized, versionOf } from './entry.ts'

/** A workflow with everything that it refers to, at the versions that a run started now will keep. */
export type Pinned = { workflow: string; version: string; hash: string; bundle: Bundle }

export const workflowOf = memoized(loadWorkflow)
const roleOf = memoized(loadRole)

async function gather(
  catalog: Catalog,
  key: string,
  name: string,
  version: string,
  main: Json,
  references: Reference[],
): Promise<Pinned> {
  const bundle: Required<Bundle> = { main: key, workflows: { [key]: main }, protocols: {}, roles: {} }
  const digests = [key, digestOf(main)]
  const pending = [...references]
  for (const { kind, name: needed, isChild } of pending) {
    if (isChild || Object.hasOwn(bundle[kind], needed)) continue
    const listing = await catalog.listing(kind, needed).catch((thrown) => {
      if (!(thrown instanceof Failure && thrown.error.code.endsWith('_not_found'))) throw thrown
      throw new Failure(
        'missing_dependency',
        `the workflow "${name}" needs "${needed}", which has been deleted from the ${kind}. Publish it again`,
      )
    })
    const definition = await catalog.definition(kind, needed, listing.version)
    bundle[kind][needed] = definition
    digests.push(kind, needed, digestOf(definition))
    if (kind !== 'protocols') pending.push(...(kind === 'roles' ? roleOf : workflowOf)(definition).references)
  }
  if (sizeOf([bundle.workflows, bundle.protocols, bundle.roles]) > LIMITS.bundleBytes) {
    throw tooLarge('the workflow with all that it refers to', LIMITS.bundleBytes)
  }
  return { workflow: name, version, hash: sha256(digests.join('/')).slice(0, 24), bundle }
}

export async function pin(
  catalog: Catalog,
  name: string,
  version?: string,
): Promise<{ pinned: Pinned; workflow: Workflow }> {
  const latest = await catalog.listing('workflows', name)
  const main = await catalog.definition('workflows', name, version ?? latest.version)
  const workflow = workflowOf(main)
  return { pinned: await gather(catalog, name, name, version ?? latest.version, main, workflow.references), workflow }
}

/** The name of the one node of a turn's workflow. */
export const TURN_NODE = 'turn'

const TURN_WORKFLOWS = { chat: CHAT_WORKFLOW, completion: COMPLETION_WORKFLOW }
export type TurnKind = keyof typeof TURN_WORKFLOWS

/** Pins the definitions for a turn, which runs as a generated workflow with one agent node. */
export async function pinTurn(
  catalog: Catalog,
  kind: TurnKind,
  name: string,
  mayCallTools = true,
): Promise<{ pinned: Pinned; role: Role }> {
  const role = roleOf(await catalog.definition('roles', name, (await catalog.listing('roles', name)).version))
  const main = {
    name: kind,
    nodes: {
      [TURN_NODE]: {
        type: 'agent',
        role: name,
        goal: '${ input.text }',
        files: '${ input.?files }',
        model: '${ input.?model }',
        timeout: '5m',
        ...(!mayCallTools && { tool_budget: 0 }),
      },
    },
    edges: [{ from: 'start', to: TURN_NODE }],
    output: { text: '${ outputs.turn.text }', stop_reason: '${ outputs.turn.stop_reason }' },
  }
  return {
    pinned: await gather(catalog, TURN_WORKFLOWS[kind], main.name, versionOf(main), main, [
      { kind: 'roles', name, path: [] },
    ]),
    role,
  }
}

/** Undefined for a stored definition that this release cannot read, which must not take the others down with it. */
export function ifReadable<T>(load: (definition: Json) => T, definition: Json): T | undefined {
  try {
    return load(definition)
  } catch (thrown) {
    if (thrown instanceof Failure) return undefined
    throw thrown
  }
}
