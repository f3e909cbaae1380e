import { Failure, type RunError, runError } from '../base/failure.ts'
import { quote } from '../base/issue.ts'
import type { Json } from '../base/json.ts'
import type { Pinned } from '../catalog/resolve.ts'
import { isRetriedFor } from '../engine/child-outcome.ts'
import type { RemoteNews } from '../engine/messages.ts'
import { type ChildRetry, hasEnded } from '../engine/records.ts'
import { awaitsSignal } from '../engine/tasks/waits.ts'
import { takeAction } from './actions.ts'
import type { IdempotencyKey } from './idempotency.ts'
import type { Caller } from './ownership.ts'
import type { Run } from './runs.ts'
import type { Runtime } from './runtime.ts'
import { type StartRequest, startRun } from './starting.ts'
import type { Parent, Summary } from './storage/meta.ts'

// What a conversation does with the requests of `run` and `signal` nodes. Each may arrive more than once.

/** A child that its parent knows to have started. `pinned` are the definitions that a retry is to give it. */
type KnownChild = { id: string; retry?: ChildRetry; pinned?: Pinned }

/** The request for a child, or why it cannot be started, or one that has been. */
export type ChildStart = StartRequest | { refusal: RunError } | KnownChild

/** Without `run`, it is for a run of this conversation other than the one that it is `from`. */
export type RunsSignal = { run?: string; from: string; name: string; data: Json }

/** Has a child that was started earlier report to the parent's latest attempt, which may first retry it. */
function reattach(runtime: Runtime, child: Run, parent: Parent, { retry, pinned }: KnownChild) {
  const [known = 0, asked = 0] = [child.summary.parent?.awaiting?.round, parent.awaiting?.round]
  if (asked > known) {
    if (isRetriedFor(child.machine, retry))
      takeAction(runtime, child, { type: 'retry', resendUnknown: retry?.resendUnknown, pinned })
    child.summary = { ...child.summary, parent }
    runtime.store.save(child.summary, false)
  }
  runtime.reportToParent(child.summary)
}

export function startChild(
  runtime: Runtime,
  caller: Caller,
  start: ChildStart,
  parent: Parent,
  key: IdempotencyKey,
): string {
  if ('id' in start) {
    reattach(runtime, runtime.runner.runs.byId(start.id), parent, start)
    return start.id
  }
  const id = runtime.store.keys.find(key)?.run
  if (id !== undefined) return startChild(runtime, caller, { id }, parent, key)
  if ('refusal' in start) throw new Failure(start.refusal.code, start.refusal.message, start.refusal)
  return startRun(runtime, caller, { ...start, parent }, key).run
}

export function cancelChild({ store, runner }: Runtime, key: IdempotencyKey): void {
  const id = store.keys.find(key)?.run
  const child = id === undefined ? undefined : runner.runs.byId(id)
  if (child && !hasEnded(child.summary.status))
    runner.drive(child, { type: 'cancel', error: runError('cancelled', 'its parent no longer waits for it') })
}

/** A parent that has been removed, or has stopped waiting for this child, is told nothing. */
export function hearOfChild(
  { runner }: Runtime,
  id: string,
  { task, round }: NonNullable<Parent['awaiting']>,
  news: RemoteNews,
): void {
  const run = runner.runs.find(id)
  if (run?.machine.task(task)) runner.drive(run, { type: 'remote', task, round, news })
}

/** The oldest run that waits for the signal now, or else the oldest whose workflow could wait for it. */
function addresseeOf({ store, runner }: Runtime, signal: RunsSignal): Run {
  const couldWait = ({ id, bundle }: Summary) =>
    id !== signal.from &&
    [...store.plan(bundle).workflows.values()].some(({ steps }) =>
      steps.values().some(({ body }) => body.type === 'listen' && body.names.includes(signal.name)),
    )
  const candidates = [...store.open.values()].filter(couldWait)
  const isWaiting = ({ number }: Summary) => awaitsSignal(runner.runs.get(number).machine, signal, Date.now())
  const found = (candidates.length > 1 ? candidates.find(isWaiting) : undefined) ?? candidates[0]
  if (found) return runner.runs.get(found.number)
  const message = `no unfinished run of that conversation has a wait for the signal ${quote(signal.name)}`
  throw new Failure('run_not_found', message, { retryable: true })
}

/** Returns the id of the run that got the signal. */
export function takeSignal(runtime: Runtime, signal: RunsSignal, key: IdempotencyKey): string {
  const { store, runner } = runtime
  const earlier = store.keys.find(key)
  if (earlier) return earlier.run
  const run = signal.run === undefined ? addresseeOf(runtime, signal) : runner.runs.byId(signal.run)
  takeAction(runtime, run, { type: 'signal', name: signal.name, data: signal.data })
  store.keys.tieToRun(key, run.summary.number)
  return store.keys.save(key, { run: run.summary.id }).run
}
