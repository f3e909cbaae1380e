import { Failure, runError } from '../base/failure.ts'
import { isObject, type Json } from '../base/json.ts'
import { findQuestion, isEscalation, openQuestion } from '../engine/answers.ts'
import type { Machine } from '../engine/machine.ts'
import type { OpenRequest } from '../engine/messages.ts'
import { hasEnded, type Question } from '../engine/records.ts'
import { describe } from '../engine/tasks/waits.ts'
import type { Addressee } from '../graph/approval.ts'
import type { TokenPrincipal } from '../platform/principal.ts'
import { runNotFound } from './ids.ts'
import { type Repair, repairRun } from './repair.ts'
import type { Run } from './runs.ts'
import type { Runtime } from './runtime.ts'
import { checkSignal } from './transactions.ts'

/** What a caller asks of a run. */
export type Action =
  | { type: 'answer'; request: string; value: Json; answeredBy?: string }
  | { type: 'signal'; name: string; data: Json; isCallback?: boolean }
  | Repair
  | { type: 'cancel' }

export function takeAction(runtime: Runtime, run: Run, action: Action): void {
  const { runner } = runtime
  if (action.type === 'signal' && !action.isCallback) checkSignal(runtime, run, action.name)
  if (action.type === 'retry' || action.type === 'migrate') repairRun(runtime, run, action)
  else if (action.type !== 'cancel') runner.drive(run, action)
  else if (!hasEnded(run.summary.status))
    runner.drive(run, { type: 'cancel', error: runError('cancelled', 'the run was cancelled') })
}

/** A member of a group never answers for a run of their own, nor for one that a run of theirs caused. */
function isAddressedTo(
  { user, groups }: TokenPrincipal,
  by: Addressee | undefined,
  { machine, summary }: Run,
): boolean {
  const isOwn = user === machine.header.identity.user_id
  if (by === 'user') return isOwn
  return !isOwn && !summary.cause?.users?.includes(user) && (by?.some((group) => groups.includes(group)) ?? false)
}

/** The event that opened a request, which may have closed since. */
function openingOf(run: Run, id: string) {
  for (const { event } of run.journal.events(0))
    if (event.type === 'request.opened' && event.data.id === id) return event.data
  return undefined
}

/** Whether this answer would make up a failed node's output, which no token may. */
export const suppliesOutput = (m: Machine, question: Question, value: Json): boolean =>
  isEscalation(m, question) && isObject(value) && value.action === 'use'

function checkMayAnswer(token: TokenPrincipal, run: Run, id: string, value: Json, isOwner: boolean): void {
  const { machine } = run
  const question = findQuestion(machine, id)
  const request = question ?? openingOf(run, id)
  if (!request && isOwner) return
  if (!isAddressedTo(token, request?.by, run))
    throw isOwner ? new Failure('forbidden', 'this request is for someone else to answer') : runNotFound()
  if (question && suppliesOutput(machine, question, value))
    throw new Failure('forbidden', 'a token cannot answer an escalation with `use`')
}

/** An open request to a person, whole. A token reads only one that it may answer. */
export function requestFor(token: TokenPrincipal | undefined, run: Run, id: string, isOwner: boolean): OpenRequest {
  if (token) checkMayAnswer(token, run, id, null, isOwner)
  return describe(run.machine, openQuestion(run.machine, id, Date.now()))
}

/** The action as a token may take it. Otherwise throws a `Failure`, from which only its owner learns that the run exists. */
export function actionOfToken(token: TokenPrincipal, run: Run, action: Action, isOwner: boolean): Action {
  if (action.type === 'answer') {
    checkMayAnswer(token, run, action.request, action.value, isOwner)
    if ((action.answeredBy ?? token.user) !== token.user)
      throw new Failure('forbidden', 'a token cannot choose `answered_by`')
    return { ...action, answeredBy: token.user }
  }
  if (!isOwner) throw runNotFound()
  if (action.type !== 'cancel') throw new Failure('forbidden', 'this needs an API key, and not a token')
  return action
}
