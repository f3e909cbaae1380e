import { Failure } from '../base/failure.ts'
import { isObject, type Json, own } from '../base/json.ts'
import type { ToolTarget } from '../engine/agent-records.ts'
import { factsOf, manifestOf, workflowFrom } from '../engine/context.ts'
import type { ToolOffer } from '../engine/dialogue.ts'
import type { Machine } from '../engine/machine.ts'
import { isIdempotent, isReadOnly, type Manifest, takesSafetyAsInput } from '../graph/manifest.ts'
import type { RoleAssignment } from '../graph/plan.ts'
import type { Role } from '../graph/role.ts'
import { compileSchema, type Schema } from '../graph/schema.ts'
import { offerOf } from './offer.ts'

export interface Tool {
  offer: ToolOffer
  target: ToolTarget
  schema?: Schema
  /** Providers want a map of arguments, so any other input travels as `{ input }`. */
  isWrapped: boolean
  /** Whether a call with this input must be put to a person. */
  needsApproval(input: Json): boolean
  /** Whether a call with this input is safe to send again under the same key. */
  isIdempotent(input: Json): boolean
  isReadOnly(input: Json): boolean
}

/**
 * An MCP tool's schema. It is compiled only when the tool is called, since a server may have hundreds. Defaults are
 * left to the server.
 */
const remoteSchema = ({ input: source }: ToolOffer): Schema => ({
  source,
  problems: (value, root) => compileSchema(source).problems(value, root),
  withDefaults: (value) => value,
})

/** A condition that cannot be evaluated asks, so that no input can slip past it by being malformed. */
function needsApproval(m: Machine, { approval }: Manifest, input: Json): boolean {
  if (!approval) return false
  if (!approval.test) return true
  try {
    return m.evaluate(approval.test, { input, run: factsOf(m.header) }) !== false
  } catch (thrown) {
    if (thrown instanceof Failure) return true
    throw thrown
  }
}

const omitSafety = (value: Json): Json => {
  if (!isObject(value)) return value
  const { idempotent: _, read_only: __, ...rest } = value
  return rest
}

/** A model has no say in whether its `http_request` is safe to repeat: those members are hidden from it, and dropped. */
function withoutSafety(schema = compileSchema({})): Schema {
  const { source } = schema
  return {
    source: isObject(source) ? { ...source, properties: omitSafety(source.properties ?? {}) } : source,
    problems: (value, root) => schema.problems(value, root),
    withDefaults: (value) => schema.withDefaults(omitSafety(value)),
  }
}

/** The role's MCP protocols whose servers must be asked for their tools, or for the schema of their one tool. */
export function serversOf(m: Machine, role: Role, { allowedTools }: RoleAssignment): string[] {
  const isKnown = (name: string) => role.tools.includes(name) || role.workflows.includes(name)
  return role.tools.filter((name) => {
    const { implementation, input } = manifestOf(m, name)
    if (implementation.type !== 'mcp' || (implementation.tool && input)) return false
    return !allowedTools || allowedTools.includes(name) || (!implementation.tool && !allowedTools.every(isKnown))
  })
}

/** Every tool that an agent may call, by the name that its model knows. */
export function toolsOf(
  m: Machine,
  role: Role,
  { allowedTools }: RoleAssignment,
  discovered?: Record<string, ToolOffer[]>,
): Map<string, Tool> {
  const tools = new Map<string, Tool>()
  const allows = (...names: string[]) => !allowedTools || names.some((name) => allowedTools.includes(name))
  const taken = new Set([...role.tools, ...role.workflows, HANDOFF])

  for (const protocol of role.tools) {
    const manifest = manifestOf(m, protocol)
    const { implementation, description, input } = manifest
    const common = {
      needsApproval: (value: Json) => needsApproval(m, manifest, value),
      isIdempotent: (value: Json) => isIdempotent(manifest, value),
      isReadOnly: (value: Json) => isReadOnly(manifest, value),
    }
    const listed = own(discovered, protocol) ?? []
    if (implementation.type !== 'mcp' || implementation.tool) {
      const remote = listed.find(({ name }) => implementation.type === 'mcp' && name === implementation.tool)
      const schema = takesSafetyAsInput(manifest) ? withoutSafety(input) : (input ?? (remote && remoteSchema(remote)))
      const offered = offerOf(protocol, description ?? remote?.description, schema?.source)
      if (allows(protocol)) tools.set(protocol, { ...common, ...offered, schema, target: { protocol } })
      continue
    }
    for (const remote of listed) {
      // Providers allow fewer characters in a name than MCP does.
      const plain = remote.name.replace(/[^\w-]/g, '_').slice(0, 64)
      let name = taken.has(plain) ? `${protocol}_${plain}`.slice(-64) : plain
      for (let count = 2; taken.has(name); count++) name = `${plain.slice(0, 58)}_${count}`
      taken.add(name)
      if (!allows(protocol, name, remote.name)) continue
      const target = { protocol, mcpTool: remote.name }
      tools.set(name, {
        ...common,
        ...offerOf(name, remote.description, remote.input),
        schema: remoteSchema(remote),
        target,
      })
    }
  }
  for (const name of role.workflows.filter((workflow) => allows(workflow))) {
    const { description, input } = workflowFrom(m, { workflow: name })
    const offered = offerOf(name, `Runs the workflow ${name}. ${description ?? ''}`.trim(), input?.source)
    tools.set(name, {
      ...offered,
      schema: input,
      target: { workflow: name },
      needsApproval: () => false,
      isIdempotent: () => false,
      isReadOnly: () => false,
    })
  }
  return tools
}

export const HANDOFF = 'handoff'

export function handoffOffer(others: string[]): ToolOffer {
  return {
    name: HANDOFF,
    description: 'Pass the work to another member of the team. Your turn ends.',
    input: {
      type: 'object',
      required: ['to'],
      properties: {
        to: { type: 'string', enum: others },
        note: { type: 'string', description: 'What they should do next.' },
      },
    },
  }
}
