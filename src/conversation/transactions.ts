import { Failure, runError } from '../base/failure.ts'
import type { Json, JsonObject } from '../base/json.ts'
import { hasWork } from '../engine/advance.ts'
import { bodyOf } from '../engine/context.ts'
import { isSettled, outputOf, stateOf } from '../engine/inspect.ts'
import { textOf } from '../engine/parts.ts'
import { hasEnded } from '../engine/records.ts'
import type { IdempotencyKey, Receipt } from './idempotency.ts'
import type { Run } from './runs.ts'
import type { Runtime } from './runtime.ts'
import { transactionKey } from './storage/keys.ts'
import { errorForUser, outputForUser } from './user-view.ts'

/** Where a transaction is: a run of this conversation, or another conversation. `at` is when that was recorded. */
export type Pointer = { run: string } | { conversation: string; at?: number }

export type LaterIntent = { transaction?: string; domain: string; operation: string; parameters: Json }

/** How an intent was answered. `state` is set only if a `reply` chose one. */
export type IntentAnswer = {
  status: 'completed' | 'pending' | 'failed'
  results: Json
  state?: string
  error?: Json
  run_id: string
  transaction_id: string
}

/** With `by`, only the signals of waits that have it. */
function listenedFor({ machine }: Run, by?: 'user'): string[] {
  const steps = [...machine.plan.workflows.values()].flatMap((workflow) => [...workflow.steps.values()])
  return [
    ...new Set(steps.flatMap(({ body }) => (body.type === 'listen' && (!by || body.by === by) ? body.names : []))),
  ]
}

/** An unfinished transaction. `accepts` are the signals that it waits for now: none, while it is busy. */
export type OpenTransaction = {
  transaction_id: string
  run_id: string
  domain: string
  workflow: string
  accepts: string[]
  operations: string[]
  state: JsonObject
  /** The number of the run's latest event. */
  revision: number
  /** The conversation's last message, if that is the answer to a sentence. */
  lastAnswer: string | null
}

// A repeat of one of these operations must not be passed on to an older transaction.
const BINDING_OPERATIONS = ['confirm', 'cancel']
const SHOWN = 10
const CATCH_UP_COMMITS = 8

function accepted({ runner, reservedSignals }: Runtime, run: Run): string[] {
  const { machine } = run
  // The steps between a reply and the next wait may not have fitted in the reply's commit.
  for (let count = 0; count < CATCH_UP_COMMITS && hasWork(machine); count++) runner.drive(run, { type: 'wake' })
  const open = [...machine.all('listen')].filter(({ request }) => request !== undefined)
  const names = new Set(open.flatMap((listen) => bodyOf(machine, listen, 'listen').names))
  return [...names].filter((name) => !reservedSignals.includes(name))
}

function lastAnswerIn({ store: { chat } }: Runtime): string | null {
  const [last] = chat?.after(Math.max(0, chat.length - 1)) ?? []
  return last?.fromIntent ? textOf(last.message) : null
}

/** The conversation's unfinished transactions, the latest first. */
export function openTransactions(runtime: Runtime, only?: string): OpenTransaction[] {
  const summaries = [...runtime.store.open.values()].filter(
    ({ transaction }) => transaction && (only ?? transaction.id) === transaction.id,
  )
  const lastAnswer = summaries.length > 0 ? lastAnswerIn(runtime) : null
  return summaries
    .slice(-SHOWN)
    .reverse()
    .map(({ number, id, workflow, transaction }) => {
      const run = runtime.runner.runs.get(number)
      const accepts = accepted(runtime, run)
      const operations = listenedFor(run).filter((name) => !runtime.reservedSignals.includes(name))
      return {
        transaction_id: transaction?.id ?? '',
        run_id: id,
        domain: transaction?.domain ?? '',
        workflow,
        accepts,
        operations,
        state: stateOf(run.machine),
        revision: run.journal.seq,
        lastAnswer,
      }
    })
}

function outOfOrder({ summary }: Run, operation: string, expected: string[]): IntentAnswer {
  const message =
    expected.length > 0
      ? `${operation} does not fit here. Next can come: ${expected.join(', ')}`
      : `${operation} came while an earlier intent is still under way`
  const error = runError('out_of_order', message, { details: { expected } })
  return { status: 'failed', results: null, error, run_id: summary.id, transaction_id: summary.transaction?.id ?? '' }
}

/**
 * Finds the unfinished run that takes this intent as a signal: the named transaction's, or else the latest that can.
 * Returns an `out_of_order` answer if the runs that know the operation are all at another step and refuse early
 * intents.
 */
export function findListener(
  runtime: Runtime,
  { transaction, domain, operation }: LaterIntent,
): Run | IntentAnswer | undefined {
  let refusal: IntentAnswer | undefined
  for (const summary of [...runtime.store.open.values()].reverse()) {
    if (transaction === undefined ? summary.transaction?.domain !== domain : summary.transaction?.id !== transaction)
      continue
    const run = runtime.runner.runs.get(summary.number)
    if (summary.transaction?.domain !== domain || !listenedFor(run).includes(operation)) {
      if (transaction === undefined) continue
      throw new Failure(
        'unexpected_intent',
        `this transaction is a run of "${summary.workflow}", which never waits for ${domain}/${operation}`,
      )
    }
    const { refusesEarlyIntents, intents } = run.machine.plan.main
    const accepts = refusesEarlyIntents ? accepted(runtime, run) : [operation]
    const opens = (name: string) => intents.some((intent) => intent.operation === name)
    // Skip an older transaction that still accepts an opening operation: the user has left it for a newer one.
    if (refusal && accepts.some(opens)) continue
    if (accepts.includes(operation)) return run
    // If this transaction is too far along to start over, an opening operation may start a new one beside it.
    if (transaction === undefined && opens(operation)) continue
    // An intent meant for a busy transaction must not slip through to an older one.
    if (summary.working || BINDING_OPERATIONS.includes(operation)) return outOfOrder(run, operation, accepts)
    refusal ??= outOfOrder(run, operation, accepts)
  }
  return refusal
}

/** Throws a `Failure` if the run refuses early intents and is not waiting for this signal now. */
export function checkSignal(runtime: Runtime, run: Run, name: string): void {
  if (!run.machine.plan.main.refusesEarlyIntents || hasEnded(run.summary.status)) return
  const expected = accepted(runtime, run)
  if (expected.includes(name)) return
  throw new Failure(
    'out_of_order',
    `this run keeps no signal for later, and now waits for: ${expected.join(', ') || 'none'}`,
    { details: { expected } },
  )
}

export function signalIntent(
  { runner, store, reservedSignals }: Runtime,
  run: Run,
  { operation, parameters }: LaterIntent,
  idempotencyKey: IdempotencyKey | undefined,
  fromToken: boolean,
): Receipt {
  if (fromToken && (reservedSignals.includes(operation) || !listenedFor(run, 'user').includes(operation)))
    throw new Failure('forbidden', `a token cannot send ${operation}, since no wait for it has \`by: user\``)
  const after = run.journal.seq
  const intent = { number: run.machine.header.nextId, operation }
  runner.drive(run, { type: 'signal', name: operation, data: parameters, intent, ...(fromToken && { fromToken }) })
  if (idempotencyKey) store.keys.tieToRun(idempotencyKey, run.summary.number)
  return { run: run.summary.id, intent: { number: intent.number, after } }
}

export const pointerTo = ({ store }: Runtime, transaction: string): Pointer | undefined =>
  store.kv.get(transactionKey(transaction))

/** Waits for the `reply` to an intent, or else until the run ends or needs an answer or a signal. */
export async function awaitAnswer(
  { runner }: Runtime,
  { run: id, intent }: Receipt,
  deadline: number,
  isToken: boolean,
): Promise<IntentAnswer> {
  const { number, transaction } = runner.runs.byId(id).summary
  const common = { run_id: id, transaction_id: transaction?.id ?? '' }
  const pending: IntentAnswer = { status: 'pending', results: null, ...common }
  let after = intent?.after ?? 0

  const answer = await runner.feed.until(number, deadline, (): IntentAnswer | undefined => {
    const run = runner.runs.byId(id)
    for (const { seq, event } of run.journal.events(after)) {
      after = seq
      if (event.type !== 'intent.replied') continue
      const { intent: replied, value, error, state } = event.data
      if (replied === null || replied < (intent?.number ?? 0)) continue
      if (replied !== intent?.number)
        return {
          status: 'failed',
          results: null,
          error: runError('superseded', 'a later intent was answered in its place'),
          ...common,
        }
      return {
        status: error ? 'failed' : 'completed',
        results: value,
        ...common,
        ...(error && { error }),
        ...(typeof state === 'string' && { state }),
      }
    }
    const { machine } = run
    if (!hasEnded(machine.header.status)) return isSettled(machine, deadline) ? pending : undefined
    const { error } = machine.header
    return error
      ? { status: 'failed', results: null, error: isToken ? errorForUser(error) : error, ...common }
      : { status: 'completed', results: isToken ? outputForUser(machine) : outputOf(machine), ...common }
  })
  return answer ?? pending
}
