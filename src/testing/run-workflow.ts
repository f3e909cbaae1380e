import { isoTime } from '../base/duration.ts'
import type { Json, JsonObject } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import type { WithOpenData } from '../client/event-types.ts'
import type { CodeProtocol } from '../define.ts'
import type { EventBody, EventType } from '../engine/events.ts'
import { type RunView, viewRun } from '../engine/inspect.ts'
import type { Source } from '../engine/messages.ts'
import type { Labels } from '../graph/labels.ts'
import { type AnswerScripts, Answers } from './answers.ts'
import { Calls, durationMs } from './calls.ts'
import { type PlanOptions, plansFor } from './plan.ts'
import { RateLimits } from './rate-limits.ts'
import { Remotes } from './remotes.ts'
import { NEVER, type Run, Runs, type SentSignal } from './runs.ts'
import { MissingScript, type Scripts, scriptedCaller } from './scripts.ts'

export interface TestOptions extends PlanOptions, Omit<Scripts, 'protocols'> {
  input?: Json
  /** By name, or the list that `createRondo` takes. */
  protocols?: Scripts['protocols'] | CodeProtocol[]
  /** By the path or name of the node that asks. A function may give `undefined`, to leave a request open. */
  answers?: AnswerScripts
  /**
   * Each is sent once the runs have nothing else to do, and no sooner than `after` from the start. With `workflow`, it
   * goes to the oldest unfinished run of that workflow, such as a child.
   */
  signals?: { name: string; data?: Json; after?: string; workflow?: string }[]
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
  /** On the virtual clock, until the run ended or the test did. */
  elapsedMs: number
  /** Absent if it has none, as are `children` and `signals`. */
  labels?: Labels
  /** The runs that its `run` nodes started, oldest first. */
  children?: TestChild[]
  /** What its `signal` nodes sent to runs outside the test. */
  signals?: SentSignal[]
}

export type TestChild = TestRun & Pick<RunView, 'id' | 'workflow' | 'conversation_id' | 'user_id' | 'input'>

function resultOf({ machine, labels, children, signals, events }: Run, now: number): object {
  const { status, output, state, error, waiting, usage } = viewRun(machine)
  const { createdAt, endedAt = now } = machine.header
  const asChild = (child: Run) => {
    const { identity, input } = child.machine.header
    const { transaction_id: _, ...names } = identity
    return { ...names, input, ...resultOf(child, now) }
  }
  return {
    ...{ status, output, state, error, waiting, usage },
    events: events.map((event, index) => ({ ...event, seq: index + 1, at: isoTime(event.at) })),
    elapsedMs: endedAt - createdAt,
    ...(Object.keys(labels).length > 0 && { labels }),
    ...(children.length > 0 && { children: children.map(asChild) }),
    ...(signals.length > 0 && { signals }),
  }
}

/**
 * Runs a workflow and its children on the engine alone, until each ends or waits for something that the options do not
 * supply. The same scripts give the same events. Rejects if a definition does not compile, or the input or an answer
 * does not fit.
 */
export async function runWorkflow(workflow: string | object, options: TestOptions = {}): Promise<TestRun> {
  const { protocols: given = {}, input = {}, userId: user = null } = options
  const protocols = Array.isArray(given) ? Object.fromEntries(given.map((one) => [one.name, one])) : given
  const { plan, planOf } = await plansFor(workflow, options, protocols)
  const startedAt = new Date(options.now ?? '2030-01-01T00:00:00Z').getTime()
  const stopAt = options.stopAfter === undefined ? NEVER : startedAt + durationMs(options.stopAfter)
  const signals = (options.signals ?? [])
    .map(({ after, ...signal }) => ({ ...signal, dueAt: startedAt + (after ? durationMs(after) : 0) }))
    .sort((a, b) => a.dueAt - b.dueAt)

  const runs: Runs = new Runs(startedAt, (run, commands) => {
    for (const command of commands) {
      if (command.type === 'call') calls.send(run, command)
      if (command.type === 'abort') calls.abort(run, command.call)
      if (command.type === 'ask_turn') limits.ask(run, command.call)
    }
    remotes.onCommit(run, commands)
    answers.onCommit(run)
  })
  const calls = new Calls(scriptedCaller({ ...options, protocols }), runs)
  const limits = new RateLimits(runs)
  const remotes = new Remotes(runs, planOf)
  const answers = new Answers(runs, options.answers)
  const main = runs.add(plan, { input, user, depth: 0 })

  function sendSignal(): boolean {
    const [signal] = signals
    if (!signal || signal.dueAt > runs.now || runs.open.size === 0) return false
    signals.shift()
    const { name, data = null, workflow } = signal
    const to = runs.open.values().find((run) => (workflow ? run.machine.plan.name === workflow : run === main))
    if (to) runs.drive(to, { type: 'signal', name, data })
    else if (workflow)
      throw new MissingScript(`no run of "${workflow}" is under way when the signal "${name}" is due. Check \`after\``)
    return true
  }

  function moveClock(): boolean {
    const nextAt = Math.min(runs.nextAt, calls.nextAt, limits.nextAt, signals[0]?.dueAt ?? NEVER)
    if (runs.open.size === 0 || nextAt === NEVER || runs.now === stopAt) return false
    runs.moveClockTo(Math.min(nextAt, stopAt))
    return true
  }

  for (let isGoing = true; isGoing; ) {
    isGoing = runs.step() || remotes.step() || limits.step() || (await calls.step())
    isGoing ||= sendSignal() || (await answers.step()) || moveClock()
  }
  // A trip through JSON makes the result like the API's: without `undefined`, and sharing nothing with the engine.
  return parseJson(stringifyJson(resultOf(main, runs.now)))
}
