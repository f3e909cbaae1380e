import { Failure } from '../base/failure.ts'
import { type Issue, Report } from '../base/issue.ts'
import type { JsonObject } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { sizeOf, tooLarge } from '../base/size.ts'
import { advanceByTurns, newRun } from './advance.ts'
import { ownerOf } from './context.ts'
import type { Machine } from './machine.ts'
import type { Stimulus } from './messages.ts'
import { HEADER, type Header, type Identity, type Records, ROOT, type RunRecord, type Write } from './records.ts'
import { definitionFault } from './unreadable.ts'

/** A copy that a machine may change without touching the original. */
export function copyRecords(records: Records): Records {
  const copy = (record: RunRecord) =>
    record.kind === 'run' ? { ...record, usage: { ...record.usage } } : { ...record }
  return new Map([...records].map(([id, record]) => [id, copy(record)]))
}

/**
 * The run as of event `seq`, which lies inside one commit. Replays that commit's stimulus from `before`, and stops
 * after the last turn that emits no event later than `seq`. One turn can emit events on both sides of `seq`, as when
 * the winner of a race completes and cancels the losers. That turn is included if it completed a node by `seq`.
 */
export function rewind(open: (records: Records) => Machine, before: Records, stimulus: Stimulus, seq: number): Machine {
  const trial = open(copyRecords(before))
  const first = trial.header.seq
  let whole = first
  let count = 0
  for (const _ of advanceByTurns(trial, stimulus)) {
    if (trial.header.seq > seq) {
      const undone = trial.flush().events.slice(whole - first, seq - first)
      if (undone.some(({ type }) => type === 'node.completed')) count++
      break
    }
    count++
    whole = trial.header.seq
    if (whole === seq) break
  }
  const m = open(before)
  const replay = advanceByTurns(m, stimulus)
  while (count-- > 0) replay.next()
  return m
}

function checkEdits(m: Machine, edits: JsonObject) {
  const { channels } = m.plan.main
  const report = new Report()
  const errors: Issue[] = []
  for (const [name, value] of Object.entries(edits)) {
    const channel = channels.get(name)
    if (!channel) report.unknown(['state', name], 'channel', name, channels.keys())
    errors.push(...(channel?.schema?.problems(value, ['state', name]) ?? []))
    try {
      channel?.reduce(value, [])
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown
      report.error(['state', name], thrown.message)
    }
  }
  errors.push(...report.errors)
  if (errors.length > 0)
    throw new Failure('invalid_state', 'the edited state does not fit the workflow', { details: { errors } })
}

/** Creates the records of a fork: a queued run that continues from `m`, with `edits` replacing some channels. */
export function forkRecords(m: Machine, identity: Identity, edits: JsonObject, at: number): Records {
  const fault = definitionFault(m)
  if (fault) throw new Failure(fault.code, fault.message, fault)
  checkEdits(m, edits)
  const { version, input, nextId } = m.header
  const records = newRun(identity, version, input, at)
  Object.assign(records.get(HEADER) as Header, { nextId, firstOwnId: nextId })
  const root = m.task(ROOT)
  if (!root && Object.keys(edits).length > 0)
    throw new Failure('invalid_state', 'the run never started, so it has no state to edit. Start a new run')
  if (!root) return records
  if (m.plan.isChat && m.all('agent').size === 0)
    (records.get(HEADER) as Header).chat = m.header.chat ?? m.environment.chatWindow()

  const unedited = (writes: Write[] = []) =>
    writes.filter(({ slice, key }) => slice !== 'state' || !Object.hasOwn(edits, key))
  for (const original of [...m.subtree(root), ...m.all('signal')]) {
    const task = { ...original, dueAt: undefined, blocked: undefined }
    records.set(task.id, task)
    if (task.kind === 'call')
      Object.assign(task, { sent: undefined, cut: undefined, resend: undefined, turn: undefined, askedAt: undefined })
    if (task.kind === 'remote') task.phase = 'new'
    if (task.kind === 'visit')
      Object.assign(task, { effect: undefined, callEnding: undefined, child: undefined, keepsInput: undefined })
    // The node that failed runs again, whatever it had done in the source.
    if (task.kind === 'visit' && task.phase === 'failed') task.effects = undefined
    if (task.kind === 'visit' && task.phase === 'checking') task.inherited = true
    if (task.kind === 'signal') task.heldBy = undefined
    if ('request' in task) task.request = undefined
    if (task.kind === 'signal' || ownerOf(m, original) !== root) continue
    if ('log' in task) task.log = unedited(task.log)
    if (task.kind === 'result' && 'output' in task.outcome)
      task.outcome = { ...task.outcome, writes: unedited(task.outcome.writes) }
    if (task.kind === 'visit' && task.pending) task.pending = { ...task.pending, writes: unedited(task.pending.writes) }
    if (task.kind === 'graph' && task.view) {
      const state = { ...task.view.state, ...edits }
      task.view = { ...task.view, state, bytes: task.view.bytes + sizeOf(state) - sizeOf(task.view.state) }
      if (task.view.bytes > LIMITS.runBytes) throw tooLarge('the edited state', LIMITS.runBytes)
    }
  }
  return records
}
