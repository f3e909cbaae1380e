import { DURATION_HINT, isoTime, parseDurationMs } from '../base/duration.ts'
import { Failure } from '../base/failure.ts'
import { formatPath, quote } from '../base/issue.ts'
import { isObject, type Json, type JsonObject, toText } from '../base/json.ts'
import { loadWorkflow } from '../graph/compile.ts'
import { type Manifest, serviceManifest } from '../graph/manifest.ts'
import type { Body, BodyOf, Graph, Step, Workflow } from '../graph/plan.ts'
import type { Role } from '../graph/role.ts'
import type { Scope, Template } from '../graph/template.ts'
import { SERVICES } from './dialogue.ts'
import type { Machine } from './machine.ts'
import type { Source } from './messages.ts'
import type { GraphTask, Header, Origin, Task, Undo, View, Visit } from './records.ts'
import { applyWrites, initialView } from './view.ts'

// Looks up a task's workflow, step, state and expression scope from its place in the tree.

/** The task or its nearest ancestor that has its own state: a workflow's graph, or a compensation. */
export function ownerOf(m: Machine, task: Task): GraphTask | Undo {
  for (let at: Task | undefined = task; at; at = m.task(at.parent)) {
    if (at.kind === 'undo' || (at.kind === 'graph' && at.own)) return at
  }
  throw new Error(`task ${task.id} belongs to no workflow`)
}

export function originOf(m: Machine, task: Task): Origin {
  const owner = ownerOf(m, task)
  return owner.kind === 'undo' ? owner.origin : (owner.own?.origin ?? { workflow: m.plan.name })
}

const compiledAtRunTime = new WeakMap<Origin, Workflow>()

export function workflowFrom(m: Machine, origin: Origin): Workflow {
  if ('workflow' in origin) return found(m.plan.workflows.get(origin.workflow), origin.workflow)
  const workflow = compiledAtRunTime.get(origin) ?? loadWorkflow(origin.definition)
  compiledAtRunTime.set(origin, workflow)
  return workflow
}

const services = new Map(Object.values(SERVICES).map((name): [string, Manifest] => [name, serviceManifest(name)]))

function found<T>(value: T | undefined, name: string): T {
  if (value === undefined) throw new Error(`the run's plan lacks "${name}"`)
  return value
}

export const workflowOf = (m: Machine, task: Task): Workflow => workflowFrom(m, originOf(m, task))
export const roleOf = (m: Machine, name: string): Role => found(m.plan.roles.get(name), name)
export const manifestOf = (m: Machine, protocol: string): Manifest =>
  found(m.plan.protocols.get(protocol) ?? services.get(protocol), protocol)
export const stepOf = (m: Machine, task: Visit | Undo): Step =>
  found(workflowOf(m, task).steps.get(task.step), task.step)

/** The task itself if it is a visit, or else its nearest ancestor that is one. */
export function visitOf(m: Machine, task: Task): Visit {
  for (let at: Task | undefined = task; at; at = m.task(at.parent)) if (at.kind === 'visit') return at
  throw new Error(`task ${task.id} belongs to no node`)
}

export function bodyOf<Type extends Body['type']>(m: Machine, task: Task, ...types: Type[]): BodyOf<Type> {
  const { body } = stepOf(m, visitOf(m, task))
  if (!types.includes(body.type as Type)) throw new Error(`task ${task.id} is not part of a ${types.join(' or ')}`)
  return body as BodyOf<Type>
}

/** The graph that a task walks: its workflow's, or that of an inline subgraph. */
export const graphOf = (m: Machine, task: GraphTask): Graph =>
  task.own ? workflowOf(m, task).graph : bodyOf(m, task, 'inline').graph

export const sourceOf = ({ name, path, attempt }: Visit): Source => ({ node: name, path, attempt })

/** The source of a task's events: its node, with the path going on through a team's member and a tool. */
export function sourceAt(m: Machine, task: Task): Source {
  if (task.kind === 'visit') return sourceOf(task)
  const source = sourceAt(m, found(m.task(task.parent), 'a parent'))
  const part =
    task.kind === 'agent' ? task.member : task.kind === 'tool' ? `${task.call.name}[${task.index}]` : undefined
  return part === undefined ? source : { ...source, path: `${source.path}/${part}` }
}

export function viewOf(m: Machine, task: Task): View {
  if (task.kind === 'graph' && task.view) return task.view
  const parent = m.task(task.parent)
  if (task.kind !== 'graph' && task.kind !== 'branch' && task.kind !== 'undo')
    return viewOf(m, found(parent, 'a parent'))
  let view = m.views.get(task)
  if (!view) {
    const { channels } = workflowOf(m, task)
    if (task.kind !== 'undo') view = applyWrites(m, viewOf(m, found(parent, 'a parent')), task.log, channels, true)
    else {
      const slice = (name: string) => (isObject(task.scope[name]) ? task.scope[name] : {})
      view = {
        ...initialView(channels, slice('state')),
        outputs: slice('outputs'),
        governance: slice('governance'),
        memory: slice('memory'),
      }
    }
    m.views.set(task, view)
  }
  return view
}

const runFacts = new WeakMap<Header, JsonObject>()

/** The value of the `run` variable in expressions. */
export function factsOf(header: Header): JsonObject {
  const facts = runFacts.get(header) ?? {
    ...header.identity,
    started_at: isoTime(header.startedAt ?? header.createdAt),
  }
  runFacts.set(header, facts)
  return facts
}

/** The variables that a task's expressions see. Where several ancestors define one, the innermost wins. */
export function scopeOf(m: Machine, task: Task, view = viewOf(m, task)): Scope {
  const { state, outputs, governance, memory } = view
  const scope: Record<string, Json | undefined> = {
    state,
    outputs,
    governance,
    memory,
    run: factsOf(m.header),
    error: undefined,
    input: undefined,
  }
  let recalled: Json | undefined
  let below: Task | undefined
  for (let at: Task | undefined = task; at; below = at, at = m.task(at.parent)) {
    // Memories that an inline node recalled appear in `memory` under the name of the graph node that contains it.
    if (at.kind === 'visit') recalled ??= at.recalled
    else if (at.kind === 'branch' && recalled) {
      scope.memory = { ...(scope.memory as JsonObject), [at.node]: recalled }
      recalled = undefined
    }
    if (at.kind === 'visit' && scope.error === undefined) scope.error = at.error
    else if (at.kind === 'branch' && scope.error === undefined) scope.error = at.error ?? null
    else if (at.kind === 'group' && at.items && below?.kind === 'visit' && scope.index === undefined) {
      scope.index = below.index
      scope.item = at.items[below.index ?? 0]
    } else if (at.kind === 'undo') {
      return {
        ...(at.writesRunState && { input: m.header.input }),
        ...at.scope,
        ...Object.fromEntries(Object.entries(scope).filter(([, value]) => value !== undefined)),
        // A compensation sees the run's error, unless one of its own nodes has just handled another.
        error: scope.error ?? m.header.error ?? null,
      }
    } else if (at.kind === 'graph' && at.own) {
      scope.input = at.own.input
      break
    }
  }
  return scope
}

export function durationOf(m: Machine, template: Template, scope: Scope, step: Step): number {
  const value = m.evaluate(template, scope)
  const ms = parseDurationMs(value)
  if (ms !== undefined) return ms
  throw new Failure(
    'invalid_duration',
    `${formatPath(step.path)}: ${quote(toText(value))} is no duration: ${DURATION_HINT}`,
  )
}
