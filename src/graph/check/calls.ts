import type { Report } from '../../base/issue.ts'
import { parseModels, providerNameOf, unknownProvider } from '../fields.ts'
import type { Manifest } from '../manifest.ts'
import type { Step, Workflow } from '../plan.ts'
import type { ModelReference } from '../reference.ts'
import type { Role } from '../role.ts'

/** The names that a workflow may refer to. If `compile` is not given this, it checks no names. */
export interface Known {
  workflows: readonly string[]
  protocols: readonly string[]
  /** If left out, roles go unchecked. */
  roles?: readonly string[]
  /** If left out, the providers of models go unchecked. */
  providers?: readonly string[]
  /** Whether the Worker can call MCP servers. If left out, it is taken to. */
  hasMcp?: boolean
  /** The definitions behind those names, where available. They allow more checks and warnings. */
  manifests?: ReadonlyMap<string, Manifest>
  roleDefinitions?: ReadonlyMap<string, Role>
  /** @deprecated Use `roleDefinitions`. */
  cast?: ReadonlyMap<string, Role>
  subgraphs?: ReadonlyMap<string, Workflow>
}

export function checkReferences(workflow: Pick<Workflow, 'references'>, known: Known, report: Report): void {
  for (const { kind, name, path } of workflow.references) {
    const names = known[kind]
    if (names && !names.includes(name)) report.unknown(path, kind.slice(0, -1), name, names)
  }
}

export function checkProviders(
  references: ModelReference[],
  { providers }: Pick<Known, 'providers'>,
  report: Report,
): void {
  for (const { models, path } of references)
    for (const name of parseModels(models)?.map(providerNameOf) ?? [])
      if (providers && !providers.includes(name)) report.error(path, unknownProvider(name, providers))
}

export function checkRetries({ body, recovery, governance }: Step, known: Known, report: Report): void {
  const manifest = body.type === 'compute' ? known.manifests?.get(body.protocol) : undefined
  if (!manifest || manifest.name === 'http_request' || manifest.idempotent || governance?.enforce) return
  for (const { type, codes, path } of recovery) {
    if (type !== 'retry' || codes) continue
    report.warn(
      path,
      `"${manifest.name}" is not idempotent, so this retry skips timeouts, lost connections and most 5xx answers. If the service honours Idempotency-Key, set \`idempotent: true\` in its manifest`,
    )
  }
}

/** Whether a protocol is a whole MCP server. Its tools are unknown until an agent lists them during a run. */
function isWholeServer(name: string, { manifests }: Known): boolean {
  const implementation = manifests?.get(name)?.implementation
  return implementation?.type === 'mcp' && implementation.tool === undefined
}

export function checkTools({ body, path }: Step, known: Known, report: Report): void {
  if (body.type === 'compute' && isWholeServer(body.protocol, known)) {
    report.error(
      [...path, 'protocol'],
      `"${body.protocol}" is a whole MCP server, which only an agent can use. Publish a protocol that names one \`tool\``,
    )
  }
  for (const assignment of body.type === 'agent'
    ? [body.assignment]
    : body.type === 'team'
      ? body.members.values()
      : []) {
    const role = (known.roleDefinitions ?? known.cast)?.get(assignment.role)
    if (!role || role.tools.some((tool) => isWholeServer(tool, known))) continue
    const offered = [...role.tools, ...role.workflows]
    assignment.allowedTools?.forEach((name, index) => {
      if (!offered.includes(name))
        report.unknown(
          [...assignment.path, 'allowed_tools', index],
          `tool of the role "${role.name}" called`,
          name,
          offered,
        )
    })
  }
}

export function checkConversationChannels({ body, path }: Step, known: Known, report: Report): void {
  const called = body.type === 'workflow' ? known.subgraphs?.get(body.workflow) : undefined
  const [channelName] = [...(called?.channels ?? [])].find(([, channel]) => channel.isConversationScoped) ?? []
  if (channelName === undefined) return
  report.warn(
    [...path, 'workflow'],
    `"${called?.name}" has the conversation-scoped channel "${channelName}", which starts from its default in a subgraph and is not carried over. Declare it here, and pass it in`,
  )
}
