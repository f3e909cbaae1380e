import { type RunError, runError } from '../../base/failure.ts'
import type { Json } from '../../base/json.ts'
import { LIMITS } from '../../base/limits.ts'
import { shortenError } from '../../base/shorten.ts'
import { sizeOf, tooLarge } from '../../base/size.ts'
import type { Join } from '../../graph/plan.ts'
import { compensateLosers } from '../compensation.ts'
import { bodyOf, visitOf, workflowOf } from '../context.ts'
import { raise } from '../ending.ts'
import type { Behaviour, Machine } from '../machine.ts'
import type { Group, GroupResult, Outcome, Visit } from '../records.ts'
import { bytesOf, mergeLogs, STATE_AND_OUTPUTS } from '../view.ts'
import { releaseInput } from './held-inputs.ts'
import { stopIfOwingTooMuch } from './unwind.ts'

// Limits the visits started in one turn, so that a wide map does not hold up other work and commits.
const STARTS_PER_TURN = 64
// How much of a `settled` join's output its errors may fill, once they have to be cut.
const ERRORS_SHARE = 0.75
const KEEP_REMEDY = 'Have the map hold less of each item with `keep`, as in keep: "${ output.body.id }"'

function shapeOf(m: Machine, group: Group) {
  const body = bodyOf(m, group, 'parallel', 'map')
  const total = body.type === 'map' ? (group.items?.length ?? 0) : body.branches.length
  const quorum = body.join === 'any' ? 1 : typeof body.join === 'number' ? body.join : undefined
  return { body, total, quorum: total === 0 ? undefined : quorum }
}

function startMore(m: Machine, group: Group) {
  const { body, total } = shapeOf(m, group)
  const holder = visitOf(m, group)
  const room = (body.concurrency ?? total) - (group.started - group.succeeded - group.failed)
  // Under a new version with a lower `concurrency`, more may be under way than there is room for.
  const count = Math.max(0, Math.min(room, total - group.started))
  const until = group.started + Math.min(count, STARTS_PER_TURN)
  for (let index = group.started; index < until; index++) {
    const [branch, step] = body.type === 'map' ? [undefined, body.each] : (body.branches[index] ?? [])
    const name = branch ?? `${holder.name}[${index}]`
    const path = branch ? `${holder.path}/${branch}` : `${holder.path}[${index}]`
    m.spawn({ kind: 'visit', parent: group.id, step: step?.key ?? '', name, path, index, phase: 'ready', attempt: 1 })
  }
  m.update(group, { started: until })
  if (count > STARTS_PER_TURN) m.wake(group)
}

/** What stands for one item or branch in the group's output. */
function entryOf(join: Join, outcome: GroupResult['outcome']): Json {
  if (join !== 'settled') return 'error' in outcome ? null : outcome.output
  return 'error' in outcome ? { ok: false, error: outcome.error } : { ok: true, output: outcome.output }
}

/** An entry's size in the output, with the comma after it. */
const entryBytes = (join: Join, outcome: GroupResult['outcome']) => sizeOf(entryOf(join, outcome)) + 1

const cut = (error: RunError, total: number) =>
  shortenError(error, Math.floor((LIMITS.outputBytes * ERRORS_SHARE) / total))

/** Cuts every error of a `settled` join, earlier and later ones alike, so that the order of arrival does not show. */
function cutErrors(m: Machine, group: Group, total: number) {
  let [outputBytes, writeBytes] = group.bytes
  for (const child of m.children(group)) {
    if (child.kind !== 'result' || !('error' in child.outcome)) continue
    const outcome = { error: cut(child.outcome.error, total) }
    outputBytes += entryBytes('settled', outcome) - entryBytes('settled', child.outcome)
    m.update(child, { outcome })
  }
  m.update(group, { cutsErrors: true, bytes: [outputBytes, writeBytes] })
}

function collect(m: Machine, group: Group, index: number, outcome: Outcome) {
  const { body, total } = shapeOf(m, group)
  const hasFailed = 'error' in outcome
  const result = hasFailed ? { error: outcome.error } : { output: outcome.output, writes: outcome.writes }
  // Only a `settled` join shows its errors, so the others need no more than a trace of them.
  if (hasFailed && body.join !== 'settled') result.error = shortenError(outcome.error, 0)
  else if (hasFailed && group.cutsErrors) result.error = cut(outcome.error, total)
  m.add({ kind: 'result', parent: group.id, index, outcome: result })
  const [outputBytes, writeBytes] = group.bytes
  m.update(group, {
    ...(hasFailed ? { failed: group.failed + 1 } : { succeeded: group.succeeded + 1 }),
    bytes: [outputBytes + entryBytes(body.join, result), writeBytes + (hasFailed ? 0 : bytesOf(outcome.writes ?? []))],
  })
  if (body.join === 'settled' && !group.cutsErrors && group.bytes[0] >= LIMITS.outputBytes) cutErrors(m, group, total)
}

function conclude(m: Machine, group: Group) {
  const { body, total } = shapeOf(m, group)
  const results = [...m.children<GroupResult>(group)].sort((a, b) => a.index - b.index)
  const outputs: Json[] = Array(total).fill(null)
  for (const { index, outcome } of results) outputs[index] = entryOf(body.join, outcome)
  const logs = results.map(({ outcome }) => ('error' in outcome ? [] : (outcome.writes ?? [])))
  const writes = mergeLogs(logs, workflowOf(m, group).channels)
  const output =
    body.type === 'map'
      ? outputs
      : Object.fromEntries(body.branches.map(([name], index) => [name, outputs[index] ?? null]))
  m.finish(group, { output, writes })
}

function endRace(m: Machine, group: Group) {
  const winners = new Set<number>()
  for (const child of m.children<Visit | GroupResult>(group)) {
    if (child.kind === 'visit') m.cancel(child)
    else if ('output' in child.outcome) winners.add(child.index)
  }
  compensateLosers(m, group, winners)
}

export const group: Behaviour<Group> = {
  step(m, group) {
    const { body, total, quorum } = shapeOf(m, group)
    const [outputBytes, writeBytes] = group.bytes
    if (outputBytes >= LIMITS.outputBytes) {
      const remedy = body.type === 'map' ? KEEP_REMEDY : undefined
      throw tooLarge(`the output of "${visitOf(m, group).name}"`, LIMITS.outputBytes, remedy)
    }
    if (writeBytes > LIMITS.runBytes) throw tooLarge(STATE_AND_OUTPUTS, LIMITS.runBytes)
    if (quorum !== undefined && quorum > total) {
      raise(m, group, runError('no_quorum', `the join needs ${quorum} results, but there are only ${total} items`))
    } else if (group.succeeded === quorum || group.succeeded + group.failed === total) conclude(m, group)
    else if (!stopIfOwingTooMuch(m, group)) startMore(m, group)
  },

  onChild(m, group, child, outcome) {
    releaseInput(m, group, child as Visit)
    if ('error' in outcome && !survives(m, group)) return raise(m, group, outcome.error)
    collect(m, group, (child as Visit).index ?? 0, outcome)
    if ('output' in outcome && group.succeeded === shapeOf(m, group).quorum) endRace(m, group)
    m.wake(group)
  },

  catches: survives,
}

/** Whether the join can still be met after one more failure. */
function survives(m: Machine, group: Group): boolean {
  const { body, total, quorum } = shapeOf(m, group)
  return body.join === 'settled' || total - group.failed > (quorum ?? total)
}
