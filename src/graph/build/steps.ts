import { parseDurationMs, parseTimeMs, TIME_HINT } from '../../base/duration.ts'
import { quote } from '../../base/issue.ts'
import { defined, isObject, type Json } from '../../base/json.ts'
import { formatCount, LIMITS } from '../../base/limits.ts'
import { type NodeDefinition, type NodeOf, nodeSchema } from '../definition.ts'
import { equalitiesOn } from '../expression/equality.ts'
import { listOf } from '../fields.ts'
import { buildMemoryUse } from '../memory-use.ts'
import type { Body, Check, Governance, Graph, Step } from '../plan.ts'
import { callsOut } from '../plan.ts'
import { bareSource, type Read, type Template } from '../template.ts'
import { buildAgent, buildTeam } from './agents.ts'
import { linkGraph } from './link.ts'
import type { Place } from './place.ts'
import { buildRecovery } from './recovery.ts'
import { buildRoutes, either, targets } from './routes.ts'

interface Role {
  key: string
  /** Only the kind `node` has edges and an entry in `outputs`. The other kinds are nested in a node. */
  kind: 'node' | 'inline' | 'fallback' | 'compensation'
  /** The settings that a fallback inherits from the node that failed. */
  inherited?: { input?: Template; timeout?: Template }
}

export function buildGraph(
  definition: { nodes: Record<string, unknown>; edges: unknown[]; output?: Json },
  place: Place,
  key = '',
): Graph {
  const graph: Graph = { entry: [], nodes: new Map() }
  const names = new Set(Object.keys(definition.nodes))
  for (const [name, node] of Object.entries(definition.nodes)) {
    if (graph.nodes.size > LIMITS.nodes) break
    const at = place.nested('nodes', name).inside({ graph, names, node: name })
    const step = buildStep(node, at, { key: key ? `${key}.${name}` : name, kind: 'node' })
    graph.nodes.set(name, { name, index: graph.nodes.size, rank: 0, step, routes: [], next: [], previous: [] })
  }
  if (graph.nodes.size === names.size) buildRoutes(graph, definition.edges, place)
  graph.output = place.at('output').inside({ graph, names, node: 'end' }).optional(definition.output)
  linkGraph(graph, place)
  return graph
}

function buildStep(written: unknown, place: Place, role: Role): Step {
  const { build } = place
  const step: Step = {
    key: role.key,
    path: place.path,
    body: { type: 'transform', value: () => null },
    set: [],
    reset: [],
    recovery: [],
  }
  if (build.steps.size >= LIMITS.nodes) {
    build.report.error(
      ['nodes'],
      `there are more than the limit of ${formatCount(LIMITS.nodes)} nodes. Move some into workflows of their own`,
    )
  } else if (place.depth > LIMITS.nesting + 1) {
    place.error(`nodes are nested deeper than the nesting limit of ${LIMITS.nesting}`)
  } else {
    build.steps.set(step.key, step)
    const { data, whole } = place.parse(nodeSchema, written)
    build.isIncomplete ||= !whole && isObject(written) && ('rules' in written || 'on_failure' in written)
    return data ? Object.assign(step, fillStep(data, place, role)) : step
  }
  build.isIncomplete = true
  return step
}

function fillStep(node: NodeDefinition, place: Place, role: Role): Omit<Step, 'key' | 'path'> {
  const { channels, defaults } = place.build
  const [enclosing] = place.enclosingGraphs
  const isNode = role.kind === 'node'
  const body = buildBody(node, place, role)

  /** The node's own setting, or else the workflow's default if this is a compute, agent or team node. */
  function setting<Key extends keyof typeof defaults>(key: Key, inherits: boolean) {
    const isDefault =
      node[key] === undefined &&
      inherits &&
      callsOut(body) &&
      defaults[key] !== undefined &&
      place.writtenAt('defaults', key).reserveCopies(defaults[key] as Json, 1)
    return {
      value: isDefault ? defaults[key] : node[key],
      at: isDefault ? place.writtenAt('defaults', key) : place.at(key),
      isDefault,
    }
  }

  const limit = setting('timeout', !role.inherited?.timeout)
  const timeout = limit.at.optional(limit.value) ?? role.inherited?.timeout
  if (callsOut(body) && (parseDurationMs(limit.value) ?? 0) > LIMITS.callTimeoutMs) {
    limit.at.error('a call may take at most 10m. For longer work, start it with a call and `wait` for a signal')
  }

  const chain = setting('on_failure', role.kind !== 'fallback')
  const recovery = buildRecovery(chain.value, chain.at, {
    targets: isNode ? enclosing?.names : undefined,
    canSkip: (target) =>
      chain.isDefault &&
      (!isNode || target === enclosing?.node || (place.enclosingGraphs.length > 1 && !enclosing?.names.has(target))),
    fallback: (other, at, position) =>
      buildStep(other, at, {
        key: `${role.key}.fallback[${position}]`,
        kind: 'fallback',
        inherited: {
          input: 'input' in body && body.type !== 'agent' && body.type !== 'team' ? body.input : undefined,
          timeout,
        },
      }),
  })

  const after = place.afterOutput(isNode)
  const set = Object.entries(node.set ?? {}).map(([channel, update]): [string, Template] => {
    if (!channels.has(channel)) after.at('set', channel).unknown('channel', channel, channels.keys())
    return [channel, after.at('set', channel).template(update)]
  })
  const reset = node.reset ?? []
  reset.forEach((name, index) => {
    const isChannel = channels.has(name)
    if (isChannel === (enclosing?.names.has(name) ?? false)) {
      if (isChannel) place.at('reset', index).error(`${quote(name)} is both a channel and a node. Rename one`)
      else place.at('reset', index).unknown('channel or node', name, either(channels.keys(), enclosing?.names ?? []))
    }
  })

  const checks = setting('governance', isNode || role.kind === 'inline')
  const governance = checks.value && buildGovernance(checks.value, checks.at.seeing('output'))

  const memory = buildMemoryUse(
    node.memory,
    (query) => place.at('memory', 'read', 'query').template(query),
    (text) => place.at('memory', 'write', 'text').seeing('output').template(text),
  )

  const reads: Read[] = []
  const undo =
    node.compensate === undefined
      ? undefined
      : buildStep(node.compensate, after.nested('compensate').watched(reads), {
          key: `${role.key}.compensate[0]`,
          kind: 'compensation',
        })
  return { body, set, reset, timeout, recovery, governance, memory, compensate: undo && { step: undo, reads } }
}

function buildGovernance(
  { checks, threshold, enforce = false }: NonNullable<NodeDefinition['governance']>,
  place: Place,
): Governance | undefined {
  const built = checks.map((check, index): Check => {
    const at = place.at('checks', index)
    const common = { name: check.name, weight: check.weight ?? 1 }
    if (check.protocol !== undefined) {
      at.forbid(check, ['score'], 'does not go with `protocol`')
      return {
        ...common,
        protocol: at.at('protocol').refer('protocols', check.protocol),
        input: at.at('with').optional(check.with),
      }
    }
    at.forbid(check, ['with'], 'needs a `protocol`')
    if (check.score === undefined) at.error('a check needs a `score` expression or a `protocol`')
    return { ...common, score: at.at('score').expression(check.score ?? 0) }
  })
  return built.length > 0 ? { checks: built, threshold, enforce } : undefined
}

function buildBody(node: NodeDefinition, place: Place, role: Role): Body {
  const inline = (written: unknown, at: Place, name: string) =>
    buildStep(written, at, { key: `${role.key}.${name}`, kind: 'inline' })
  switch (node.type) {
    case 'compute':
      return {
        type: 'compute',
        protocol: place.at('protocol').refer('protocols', node.protocol),
        input: inputOf(node, place, role),
        written: node.with,
      }
    case 'transform':
      return { type: 'transform', value: place.at('value').template(node.value ?? null) }
    case 'condition':
      return buildCondition(node, place, role)
    case 'parallel': {
      const { join = 'all', concurrency } = node
      const branches = Object.entries(node.branches).map(([name, branch]): [string, Step] => [
        name,
        inline(branch, place.nested('branches', name), name),
      ])
      const needed = join === 'any' ? 1 : join
      if (typeof needed === 'number' && needed > branches.length) {
        place.at('join').error(`cannot wait for ${needed} of ${branches.length} branches. Lower it, or add branches`)
      }
      return { type: 'parallel', branches, join, concurrency }
    }
    case 'map': {
      if (!Array.isArray(node.over) && !(typeof node.over === 'string' && node.over.includes('${'))) {
        place.at('over').error('expected a list, or an expression in "${ }" that gives one')
      }
      const each = inline(node.each, place.nested('each').seeing('item', 'index'), 'each')
      each.keep = place.at('keep').seeing('output', 'item', 'index').optional(node.keep)
      return {
        type: 'map',
        over: place.at('over').template(node.over),
        each,
        join: node.join ?? 'all',
        concurrency: node.concurrency,
      }
    }
    case 'subgraph':
      return buildSubgraph(node, place, role)
    case 'human':
      return {
        type: 'human',
        prompt: place.at('prompt').template(node.prompt),
        schema: place.at('schema').schema(node.schema),
        by: node.by,
      }
    case 'wait':
      return buildWait(node, place)
    case 'reply':
      if (node.error) place.forbid(node, ['value'], 'does not go with `error`')
      return {
        type: 'reply',
        value: place.at('value').template(node.value ?? null),
        error: place.at('error').optional(node.error),
        state: place.at('state').optional(node.state),
      }
    case 'agent':
      return buildAgent(node, place)
    case 'team':
      return buildTeam(node, place)
    case 'run': {
      const { conversation_id, labels, detach = false } = node
      return {
        type: 'run',
        workflow: place.at('workflow').refer('workflows', node.workflow, { isChild: true }),
        input: inputOf(node, place, role),
        target: place.template(defined({ conversation_id, labels }) as Json),
        detach,
      }
    }
    case 'signal': {
      const { run_id, conversation_id, name, data = null } = node
      if ((run_id === undefined) === (conversation_id === undefined))
        place.error('a signal has exactly one of `run_id` and `conversation_id`')
      const target = place.template(defined({ run_id, conversation_id, name }) as Json)
      return { type: 'signal', input: place.at('data').template(data), target }
    }
    case 'fail':
      return {
        type: 'fail',
        code: place.at('code').template(node.code),
        message: place.at('message').template(node.message),
      }
  }
}

function inputOf(node: { with?: Json }, place: Place, role: Role): Template {
  return place.at('with').optional(node.with) ?? role.inherited?.input ?? (() => ({}))
}

function buildCondition(node: NodeOf<'condition'>, place: Place, role: Role): Body {
  const names = role.kind === 'node' ? place.enclosingGraphs[0]?.names : undefined
  if (!names) {
    place.error('a condition chooses a node of its graph, so it cannot be inline. Put it in a `subgraph`')
    return { type: 'condition', rules: [] }
  }
  const rules = node.rules.map((rule, index) => {
    const at = place.at('rules', index)
    targets(rule.to, at.at('to'), names)
    return { test: at.at('if').expression(rule.if), source: String(rule.if), to: rule.to }
  })
  targets(node.else, place.at('else'), names)
  return { type: 'condition', rules, otherwise: node.else }
}

function buildSubgraph(node: NodeOf<'subgraph'>, place: Place, role: Role): Body {
  if (node.workflow !== undefined) {
    place.forbid(node, ['nodes', 'edges', 'output', 'definition', 'protocols'], 'does not go with `workflow`')
    return {
      type: 'workflow',
      workflow: place.at('workflow').refer('workflows', node.workflow),
      input: inputOf(node, place, role),
    }
  }
  if (node.definition !== undefined) {
    place.forbid(node, ['nodes', 'edges', 'output'], 'does not go with `definition`')
    if (!node.protocols)
      place.error('a `definition` needs `protocols`, the list of those that it may call. It may be empty')
    const protocols = (node.protocols ?? []).map((name, index) => place.at('protocols', index).refer('protocols', name))
    return {
      type: 'dynamic',
      definition: place.at('definition').template(node.definition),
      protocols,
      input: inputOf(node, place, role),
    }
  }
  if (!node.nodes || !node.edges) {
    place.error('a subgraph needs `workflow`, or `nodes` and `edges`, or `definition` and `protocols`')
    return { type: 'transform', value: () => null }
  }
  place.forbid(node, ['with', 'protocols'], "does not go with `nodes`, which share their parent's input and state")
  return {
    type: 'inline',
    graph: buildGraph({ nodes: node.nodes, edges: node.edges, output: node.output }, place, role.key),
  }
}

function buildWait(node: NodeOf<'wait'>, place: Place): Body {
  if ([node.for, node.until, node.signal].filter((form) => form !== undefined).length !== 1) {
    place.error('a wait has exactly one of `for`, `until` and `signal`. To give up on a signal, add a `timeout`')
  }
  if (node.signal === undefined) {
    place.forbid(node, ['if', 'collect', 'by'], 'needs a `signal`')
    const kind = node.until === undefined ? 'for' : 'until'
    if (node.until !== undefined && !node.until.includes('${') && parseTimeMs(node.until) === undefined)
      place.at('until').error(TIME_HINT)
    return { type: 'sleep', kind, time: place.at(kind).template(node[kind] ?? '') }
  }
  return {
    type: 'listen',
    names: listOf(node.signal),
    by: node.by,
    test: node.if === undefined ? undefined : place.at('if').seeing('signal').expression(node.if),
    equalities: node.if === undefined ? [] : equalitiesOn('signal', bareSource(node.if)),
    collect: node.collect && { time: place.at('collect', 'for').template(node.collect.for), max: node.collect.max },
  }
}
