import { isoTime } from '../base/duration.ts'
import { Failure, type RunError } from '../base/failure.ts'
import type { Json, JsonObject } from '../base/json.ts'
import { isActive } from './advance.ts'
import type { Machine } from './machine.ts'
import type { OpenRequest } from './messages.ts'
import { type Branch, hasEnded, ROOT, type Status, type Task, type Usage, type Wait, type Write } from './records.ts'
import { sortBySource } from './tasks/branches.ts'
import { openRequests } from './tasks/waits.ts'
import { definitionFault } from './unreadable.ts'
import { type PublicTokens, publicTokens } from './usage.ts'
import { applyWrites, initialView } from './view.ts'

/** A run as callers see it. */
export type RunView = {
  id: string
  conversation_id: string
  transaction_id: string | null
  user_id: string | null
  workflow: string
  version: string
  status: Status
  input: Json
  output: Json
  error: RunError | null
  state: JsonObject
  waiting: OpenRequest[]
  usage: Pick<Usage, 'steps' | 'calls'> & PublicTokens
  created_at: string
  ended_at: string | null
}

/** The writes below a task that have not reached the run's state yet. */
function pendingWrites(m: Machine, task: Task): Write[] {
  if (task.kind === 'result') return 'error' in task.outcome ? [] : (task.outcome.writes ?? [])
  if (task.kind === 'graph' && task.own && task.id !== ROOT) return []
  const children = [...m.children(task)]
  if (task.kind === 'graph') sortBySource(m, children as Branch[])
  const indexOf = (child: Task) => ('index' in child ? (child.index ?? 0) : 0)
  if (task.kind === 'group') children.sort((a, b) => indexOf(a) - indexOf(b))
  const own = 'log' in task && task.id !== ROOT ? task.log : []
  return own.concat(children.flatMap((child) => pendingWrites(m, child)))
}

/** The run's state as it would be if every branch joined now. */
export function stateOf(m: Machine): JsonObject {
  const { channels } = m.plan.main
  const root = m.task(ROOT)
  if (root?.kind !== 'graph' || !root.view) return initialView(channels).state
  if (definitionFault(m)) return root.view.state
  const pending = [...pendingWrites(m, root), ...(m.header.lateWrites ?? [])].filter(({ slice }) => slice === 'state')
  const writes = new Map(pending.map((write) => [write.id, write]))
  let view = root.view
  for (const updates of Map.groupBy(writes.values(), ({ key }) => key).values()) {
    try {
      view = applyWrites(m, view, updates, channels)
    } catch (thrown) {
      // Joining these writes would fail the run. Show the channel's value from before the branches split.
      if (!(thrown instanceof Failure)) throw thrown
    }
  }
  return view.state
}

export function outputOf(m: Machine): Json {
  const { status, output } = m.header
  if (status !== 'completed') return null
  return output === undefined ? stateOf(m) : output
}

/** The members of a `RunView` that grow with the run, and that a caller may do without. */
export const OMISSIBLE = ['state', 'waiting'] as const
export type Omissible = (typeof OMISSIBLE)[number]
export type PartialRunView = Omit<RunView, Omissible> & Partial<RunView>

export function viewRun(m: Machine): RunView
export function viewRun(m: Machine, omit: readonly Omissible[]): PartialRunView
export function viewRun(m: Machine, omit: readonly Omissible[] = []): PartialRunView {
  const { identity, version, status, input, error, usage, createdAt, endedAt } = m.header
  return {
    ...identity,
    version,
    status,
    input,
    output: outputOf(m),
    error: error ?? null,
    state: omit.includes('state') ? undefined : stateOf(m),
    waiting: omit.includes('waiting') ? undefined : openRequests(m),
    usage: { steps: usage.steps, calls: usage.calls, ...publicTokens(usage) },
    created_at: isoTime(createdAt),
    ended_at: endedAt === undefined ? null : isoTime(endedAt),
  }
}

/** Whether the run has ended, or needs an answer or a signal and has no `wait` that ends by the time `horizon`. */
export function isSettled(m: Machine, horizon: number): boolean {
  if (hasEnded(m.header.status)) return true
  if (m.header.status === 'queued' || isActive(m)) return false
  const endsItself = (wait: Wait) => wait.kind !== 'question' && wait.until !== undefined
  const endsInTime = (task: Task) => (task.kind === 'sleep' || task.kind === 'listen') && (task.dueAt ?? 0) <= horizon
  return m.requests.values().some((wait) => !endsItself(wait)) && !m.timers.values().some(endsInTime)
}
