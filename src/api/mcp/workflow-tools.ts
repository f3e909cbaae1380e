import type { Tool } from '@modelcontextprotocol/server'
import { isObject, withBareDigits } from '../../base/json.ts'
import type { Catalog } from '../../catalog/catalog.ts'
import type { Listing } from '../../catalog/entry.ts'
import { ifReadable, workflowOf } from '../../catalog/resolve.ts'
import { toolInputOf } from '../../graph/tool-input.ts'
import { settingsOf } from '../../platform/settings.ts'
import { fixedTools } from './fixed-tools.ts'
import { awaitIntent, awaitRun, runOf, type ServedTool, WAIT_S } from './tool.ts'

/** Prefixes a workflow that is named like a fixed tool. No workflow's name has a capital, so the result is unique. */
const toolNameOf = (workflow: string) =>
  fixedTools.some(({ listing }) => listing.name === workflow) ? `Workflow_${workflow}` : workflow

async function toolOf(
  catalog: Catalog,
  { name, version, description, intents, bundled }: Listing,
  all: Listing[],
): Promise<ServedTool> {
  const workflow = ifReadable(workflowOf, await catalog.definition('workflows', name, version))

  // A workflow that replies and then waits for more intents must start as a transaction. A plain run takes none.
  const takesLaterIntents =
    workflow?.refusesEarlyIntents || [...(workflow?.steps.values() ?? [])].some(({ body }) => body.type === 'reply')
  const overridingIntents = bundled ? all.filter((other) => !other.bundled).flatMap((other) => other.intents ?? []) : []
  const firstIntent = takesLaterIntents
    ? intents?.find(
        (own) => !overridingIntents.some((other) => other.domain === own.domain && other.operation === own.operation),
      )
    : undefined
  const summary = description ?? `Run the workflow "${name}".`
  const shown = toolInputOf(
    workflow?.input?.source,
    firstIntent ? `${summary} Continue the transaction with send_intent.` : summary,
  )

  return {
    listing: {
      name: toolNameOf(name),
      description: shown.description,
      inputSchema: withBareDigits(shown.input) as Tool['inputSchema'],
    },
    async call(given, call) {
      const input = shown.isWrapped && isObject(given) ? given.input : given
      if (firstIntent && isObject(input) && settingsOf(call.env).orchestrator === 'graph')
        return awaitIntent({ ...firstIntent, parameters: input, context: {} }, call, WAIT_S)
      const { id } = runOf(await call.conversations.start({ workflow: name, input }, undefined, { waitMs: 0 }))
      const run = await awaitRun(id, call, WAIT_S, 0)
      return { value: run, isError: run.status === 'failed' || run.status === 'cancelled' }
    },
  }
}

export async function workflowTools(catalog: Catalog): Promise<ServedTool[]> {
  const all = Object.values((await catalog.names(true)).workflows).sort((a, b) => (a.name < b.name ? -1 : 1))
  return Promise.all(all.map((listing) => toolOf(catalog, listing, all)))
}

export async function workflowTool(catalog: Catalog, name: string, fresh = false): Promise<ServedTool | undefined> {
  const all = Object.values((await catalog.names(fresh)).workflows)
  const listing = all.find((known) => toolNameOf(known.name) === name)
  if (listing) return toolOf(catalog, listing, all)
  return fresh ? undefined : workflowTool(catalog, name, true)
}
