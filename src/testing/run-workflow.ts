import { agentBehaviours } from '../agent/index.ts'
import { isoTime } from '../base/duration.ts'
import { type Json, type JsonObject, own } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import type { WithOpenData } from '../client/event-types.ts'
import type { CodeProtocol } from '../define.ts'
import { advance, behaviours, hasWork, newRun } from '../engine/advance.ts'
import { EMPTY_ENVIRONMENT } from '../engine/dialogue.ts'
import type { EventBody, EventType } from '../engine/events.ts'
import { type RunView, viewRun } from '../engine/inspect.ts'
import { Machine } from '../engine/machine.ts'
import type { OpenRequest, Source, Stimulus } from '../engine/messages.ts'
import { hasEnded } from '../engine/records.ts'
import { openRequests } from '../engine/tasks/waits.ts'
import { parseModels } from '../graph/fields.ts'
import { enforce } from '../graph/schema.ts'
import { Calls, durationMs } from './calls.ts'
import { type PlanOptions, planFor } from './plan.ts'
import { type Scripts, scriptedCaller } from './scripts.ts'

export interface TestOptions extends PlanOptions, Omit<Scripts, 'protocols'> {
  input?: Json
  /** By name, or the list that `createRondo` takes. */
  protocols?: Scripts['protocols'] | CodeProtocol[]
  /** By the path or name of the node that asks. A function may give `undefined`, to leave a request open. */
  answers?: Record<string, Json | ((request: OpenRequest) => Json | undefined | Promise<Json | undefined>)>
  /** Each is sent once the run has nothing else to do, and no sooner than `after` from its start. */
  signals?: { name: string; data?: Json; after?: string }[]
  /** Stops the clock this long after the start, to look at a run that would otherwise time out. */
  stopAfter?: string
  /** The clock's first reading. The default is the start of 2030. */
  now?: string | Date
  userId?: string
}

/** An event of a test run. Checking `type` narrows `data`. */
export type TypedTestEvent = WithOpenData<EventBody & { seq: number; at: string }>

/** An event of a test run, with `data` as plain JSON. Every `TypedTestEvent` is one. */
export type TestEvent = { seq: number; type: EventType; at: string; data: JsonObject } & Partial<Source>

export interface TestRun extends Pick<RunView, 'status' | 'output' | 'state' | 'error' | 'waiting' | 'usage'> {
  events: TypedTestEvent[]
  /** On the virtual clock. */
  elapsedMs: number
}

const NEVER = Number.POSITIVE_INFINITY

/**
 * Runs a workflow on the engine alone, until it ends or waits for something that the options do not supply. The same
 * scripts give the same events. Rejects if a definition does not compile, or the input or an answer does not fit.
 */
export async function runWorkflow(workflow: string | object, options: TestOptions = {}): Promise<TestRun> {
  const { protocols: given = {}, input: written = {}, answers } = options
  const protocols = Array.isArray(given) ? Object.fromEntries(given.map((one) => [one.name, one])) : given
  const plan = await planFor(workflow, options, protocols)
  const input = plan.main.input ? plan.main.input.withDefaults(written) : written
  enforce(plan.main.input, input, ['input'], 'invalid_input', `the input of workflow "${plan.name}" does not fit`)

  const startedAt = new Date(options.now ?? '2030-01-01T00:00:00Z').getTime()
  const stopAt = options.stopAfter === undefined ? NEVER : startedAt + durationMs(options.stopAfter)
  const ids = { id: 'run_test', conversation_id: 'test', transaction_id: null }
  const identity = { ...ids, user_id: options.userId ?? null, workflow: plan.name }
  const m = new Machine(plan, newRun(identity, 'test', input, startedAt), { ...behaviours, ...agentBehaviours })
  m.environment = {
    ...EMPTY_ENVIRONMENT,
    models: (choice) => parseModels(choice) ?? ['openai:scripted'],
    // Scripted replies cost nothing, which lets a workflow with `limits.cost` run.
    modelFacts: (model) => ({ ...EMPTY_ENVIRONMENT.modelFacts(model), price: { input: 0, output: 0 } }),
  }

  let now = startedAt
  const events: TestEvent[] = []
  const calls = new Calls(scriptedCaller({ ...options, protocols }, plan.protocols, identity), () => now)
  const asked = new Set<string>()
  const signals = (options.signals ?? [])
    .map(({ name, data = null, after }) => ({ name, data, dueAt: startedAt + (after ? durationMs(after) : 0) }))
    .sort((a, b) => a.dueAt - b.dueAt)

  function applyStimulus(stimulus: Stimulus) {
    const changes = advance(m, stimulus)
    for (const event of changes.events) events.push({ ...event, seq: events.length + 1, at: isoTime(event.at) })
    for (const command of changes.commands) {
      if (command.type === 'call') calls.send(command)
      if (command.type === 'abort') calls.abort(command.call)
    }
  }

  async function nextAnswer() {
    for (const request of openRequests(m)) {
      if (request.kind !== 'human' || asked.has(request.id)) continue
      asked.add(request.id)
      // An answer under a map's name also serves each of its items.
      const names = [request.path, request.node, request.node.replace(/(\[\d+\])+$/, '')]
      const script = names.map((name) => own(answers, name)).find((found) => found !== undefined)
      const value = typeof script === 'function' ? await script(request) : script
      if (value !== undefined) return { request: request.id, value }
    }
    return undefined
  }

  /** Does the next thing that is due, or moves the clock. Returns false if nothing is left to do. */
  async function step(): Promise<boolean> {
    const timerAt = [m.header, ...m.timers].reduce((first, { dueAt }) => Math.min(first, dueAt ?? NEVER), NEVER)
    const [signal] = signals
    if (hasWork(m) || timerAt <= now) applyStimulus({ type: 'wake', at: now })
    else if (calls.nextAt <= now) {
      const ended = await calls.next()
      if (ended) applyStimulus({ type: 'result', ...ended, at: now })
    } else if (signal && signal.dueAt <= now) {
      signals.shift()
      applyStimulus({ type: 'signal', name: signal.name, data: signal.data, at: now })
    } else {
      const answer = await nextAnswer()
      const nextAt = Math.min(timerAt, calls.nextAt, signal?.dueAt ?? NEVER)
      if (answer) applyStimulus({ type: 'answer', ...answer, at: now })
      else if (nextAt === NEVER || now === stopAt) return false
      else now = Math.min(nextAt, stopAt)
    }
    return true
  }

  applyStimulus({ type: 'start', at: now })
  while (!hasEnded(m.header.status)) if (!(await step())) break
  const { status, output, state, error, waiting, usage } = viewRun(m)
  // A trip through JSON makes the result like the API's: without `undefined`, and sharing nothing with the engine.
  return parseJson(stringifyJson({ status, output, state, error, waiting, usage, events, elapsedMs: now - startedAt }))
}
