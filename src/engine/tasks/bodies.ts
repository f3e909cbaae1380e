import { parseTimeMs, TIME_HINT } from '../../base/duration.ts'
import { Failure } from '../../base/failure.ts'
import { formatIssue, formatPath, quote } from '../../base/issue.ts'
import { isObject, type Json, toText, typeName } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { DEFAULTS, exceeded, formatCount, LIMITS } from '../../base/limits.ts'
import { checkSize } from '../../base/size.ts'
import { compileToRun } from '../../graph/compile.ts'
import type { BodyOf, Step } from '../../graph/plan.ts'
import { callsOut } from '../../graph/plan.ts'
import { enforce } from '../../graph/schema.ts'
import { readSource } from '../../graph/source.ts'
import type { Scope } from '../../graph/template.ts'
import { durationOf, workflowFrom } from '../context.ts'
import type { Machine } from '../machine.ts'
import type { Call, Origin, Success, ToolUse, Visit } from '../records.ts'
import { initialView } from '../view.ts'
import { startAgent } from './agents.ts'
import { send } from './call.ts'
import { startRemote } from './remote.ts'

/** Starts one attempt at a node's body. Returns the result if it is known at once, or else spawns a child task. */
export function startBody(m: Machine, visit: Visit, step: Step, scope: Scope): Success | undefined {
  const { body } = step
  const parent = visit.id
  const timeoutMs = step.timeout && durationOf(m, step.timeout, scope, step)
  if (callsOut(body) && (timeoutMs ?? 0) > LIMITS.callTimeoutMs)
    throw exceeded('call_timeout', LIMITS.callTimeoutMs, "a call's timeout is at most 10m")
  // Calls have their own timeout, which starts when they are sent. Other bodies are timed on the visit.
  if (timeoutMs !== undefined && !callsOut(body)) m.update(visit, { timeoutMs, dueAt: m.now + timeoutMs })

  switch (body.type) {
    case 'transform':
      return { output: m.evaluate(body.value, scope) }
    case 'condition':
      return { output: choose(m, body, scope, step) }
    case 'reply':
      return reply(m, visit, body, scope)
    case 'fail':
      throw new Failure(
        toText(m.evaluate(body.code, scope)),
        toText(m.evaluate(body.message, scope)).slice(0, MAX_MESSAGE_LENGTH),
      )
    case 'compute':
      send(m, addCall(m, visit, body.protocol, timeoutMs))
      break
    case 'agent':
    case 'team':
      startAgent(m, visit, body, scope, timeoutMs ?? DEFAULTS.callTimeoutMs)
      break
    case 'parallel':
    case 'map': {
      const items = body.type === 'map' ? itemsOf(m.evaluate(body.over, scope), step) : undefined
      m.spawn({ kind: 'group', parent, items, started: 0, succeeded: 0, failed: 0, bytes: [0, 0] })
      break
    }
    case 'inline':
      m.spawn({ kind: 'graph', parent, log: [], visits: {} })
      break
    case 'workflow':
      startWorkflow(m, visit, { workflow: body.workflow }, visit.input ?? null)
      break
    case 'dynamic':
      startWorkflow(
        m,
        visit,
        { definition: compileNow(m, m.evaluate(body.definition, scope), body.protocols) },
        visit.input ?? null,
      )
      break
    case 'human': {
      const prompt = toText(m.evaluate(body.prompt, scope))
      checkSize(prompt, 'the prompt')
      m.spawn({ kind: 'question', parent, prompt, schema: body.schema?.source, by: body.by })
      break
    }
    case 'sleep': {
      const until =
        body.kind === 'for' ? m.now + durationOf(m, body.time, scope, step) : timeOf(m.evaluate(body.time, scope), step)
      m.spawn({ kind: 'sleep', parent, until })
      break
    }
    case 'listen':
      m.spawn({ kind: 'listen', parent, until: body.collect && m.now + durationOf(m, body.collect.time, scope, step) })
      break
    case 'run':
    case 'signal':
      startRemote(m, visit, keyOf(visit), () => m.evaluate(body.target, scope))
      break
    default:
      body satisfies never
  }
  return undefined
}

const MAX_MESSAGE_LENGTH = 10_000

export const keyOf = (visit: Visit): string => visit.key ?? String(visit.id)

export function addCall(m: Machine, visit: Visit, protocol: string, timeoutMs: number = DEFAULTS.callTimeoutMs): Call {
  return m.add({ kind: 'call', parent: visit.id, protocol, input: visit.input ?? null, key: keyOf(visit), timeoutMs })
}

function choose(m: Machine, body: BodyOf<'condition'>, scope: Scope, step: Step): Json {
  const to =
    body.rules.find((rule, index) => m.test(rule.test, scope, [...step.path, 'rules', index]))?.to ?? body.otherwise
  if (to === undefined)
    throw new Failure('no_route', `${formatPath(step.path)}: no rule holds. Add one, or an \`else\``)
  return to
}

function reply(m: Machine, visit: Visit, body: BodyOf<'reply'>, scope: Scope): Success {
  const { intent } = m.header
  const answer = {
    intent: intent?.number ?? null,
    operation: intent?.operation ?? null,
    value: m.evaluate(body.value, scope),
    error: body.error ? m.evaluate(body.error, scope) : null,
    state: body.state ? toText(m.evaluate(body.state, scope)) : null,
  }
  checkSize(answer, 'the reply')
  m.emit('intent.replied', answer, { node: visit.name, path: visit.path, attempt: visit.attempt })
  m.header.intent = undefined
  return { output: null }
}

function itemsOf(value: Json, step: Step): Json[] {
  const place = formatPath([...step.path, 'over'])
  if (!Array.isArray(value)) throw new Failure('expression_error', `${place}: expected a list, got ${typeName(value)}`)
  if (value.length > LIMITS.mapItems) {
    throw exceeded(
      'map_items',
      LIMITS.mapItems,
      `${place}: ${formatCount(value.length)} items are more than the limit of ${formatCount(LIMITS.mapItems)}`,
    )
  }
  checkSize(value, place, LIMITS.runBytes)
  return value
}

function timeOf(value: Json, step: Step): number {
  const ms = parseTimeMs(value)
  if (ms === undefined)
    throw new Failure('invalid_time', `${formatPath(step.path)}: ${quote(toText(value))} is no time: ${TIME_HINT}`)
  return ms
}

export function startWorkflow(m: Machine, holder: Visit | ToolUse, origin: Origin, given: Json): void {
  if (m.lineage(holder).filter(({ kind }) => kind === 'graph' || kind === 'group').length > LIMITS.nesting) {
    throw exceeded('nesting', LIMITS.nesting, `subgraphs are nested deeper than the nesting limit of ${LIMITS.nesting}`)
  }
  const workflow = workflowFrom(m, origin)
  const input = m.metered((tally) => {
    const filled = workflow.input ? workflow.input.withDefaults(given, tally) : given
    const owner = `the input of workflow "${workflow.name}" does not fit`
    enforce(workflow.input, filled, ['input'], 'invalid_input', owner, tally)
    return filled
  })
  const { durationMs } = workflow.limits
  if (durationMs !== undefined && durationMs < (holder.timeoutMs ?? Number.POSITIVE_INFINITY))
    m.update(holder, { timeoutMs: durationMs, dueAt: m.now + durationMs })
  m.spawn({
    kind: 'graph',
    parent: holder.id,
    own: { origin, input },
    view: initialView(workflow.channels),
    log: [],
    visits: {},
  })
}

/** Compiles a definition that the run made. It may call only the given protocols, and no workflow or role, and signal no run. */
function compileNow(m: Machine, written: Json, protocols: string[]): Json {
  const read = typeof written === 'string' ? readSource(written) : undefined
  const value = read?.ok ? read.value.value : written
  const definition = isObject(value) ? { name: 'dynamic', ...value } : value
  const result =
    read?.ok === false
      ? read
      : compileToRun(isObject(definition) ? definition : stringifyJson(definition), {
          protocols,
          workflows: [],
          roles: [],
        })
  m.work += checkSize(definition, 'the definition') / 10
  const signals = result.ok ? [...result.value.steps.values()].filter(({ body }) => body.type === 'signal') : []
  const errors = result.ok
    ? signals.map(({ path }) => ({
        path: formatPath(path),
        message: 'a definition that a run made cannot signal other runs',
      }))
    : result.errors
  if (errors.length === 0) return definition
  throw new Failure(
    'invalid_definition',
    `the definition does not compile: ${errors.slice(0, 3).map(formatIssue).join(' ')}`,
    { details: { errors } },
  )
}
