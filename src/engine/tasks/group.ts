import { runError } from '../../base/failure.ts'
import type { Json } from '../../base/json.ts'
import { LIMITS } from '../../base/limits.ts'
import { sizeOf, tooLarge } from '../../base/size.ts'
import { compensateLosers } from '../compensation.ts'
import { bodyOf, visitOf, workflowOf } from '../context.ts'
import { raise } from '../ending.ts'
import type { Behaviour, Machine } from '../machine.ts'
import type { Group, GroupResult, Visit } from '../records.ts'
import { bytesOf, mergeLogs, STATE_AND_OUTPUTS } from '../view.ts'

// Limits the visits started in one turn, so that a wide map does not hold up other work and commits.
const STARTS_PER_TURN = 64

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
  const count = Math.min(room, total - group.started)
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

function conclude(m: Machine, group: Group) {
  const { body, total } = shapeOf(m, group)
  const results = [...m.children<GroupResult>(group)].sort((a, b) => a.index - b.index)
  const outputs: Json[] = Array(total).fill(null)
  for (const { index, outcome } of results) {
    if (body.join !== 'settled') outputs[index] = 'error' in outcome ? null : outcome.output
    else
      outputs[index] = 'error' in outcome ? { ok: false, error: outcome.error } : { ok: true, output: outcome.output }
  }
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
    const { total, quorum } = shapeOf(m, group)
    const [outputBytes, writeBytes] = group.bytes
    if (outputBytes > LIMITS.outputBytes)
      throw tooLarge(`the output of "${visitOf(m, group).name}"`, LIMITS.outputBytes)
    if (writeBytes > LIMITS.runBytes) throw tooLarge(STATE_AND_OUTPUTS, LIMITS.runBytes)
    if (quorum !== undefined && quorum > total) {
      raise(m, group, runError('no_quorum', `the join needs ${quorum} results, but there are only ${total} items`))
    } else if (group.succeeded === quorum || group.succeeded + group.failed === total) conclude(m, group)
    else startMore(m, group)
  },

  onChild(m, group, child, outcome) {
    const { body, quorum } = shapeOf(m, group)
    if ('error' in outcome && !survives(m, group)) return raise(m, group, outcome.error)
    const result = 'error' in outcome ? { error: outcome.error } : { output: outcome.output, writes: outcome.writes }
    m.add({ kind: 'result', parent: group.id, index: (child as Visit).index ?? 0, outcome: result })
    const [outputBytes, writeBytes] = group.bytes
    if ('error' in outcome) {
      m.update(group, {
        failed: group.failed + 1,
        bytes: [outputBytes + (body.join === 'settled' ? sizeOf(outcome.error) : 0), writeBytes],
      })
    } else {
      m.update(group, {
        succeeded: group.succeeded + 1,
        bytes: [outputBytes + sizeOf(outcome.output), writeBytes + bytesOf(outcome.writes ?? [])],
      })
      if (group.succeeded === quorum) endRace(m, group)
    }
    m.wake(group)
  },

  catches: survives,
}

/** Whether the join can still be met after one more failure. */
function survives(m: Machine, group: Group): boolean {
  const { body, total, quorum } = shapeOf(m, group)
  return body.join === 'settled' || total - group.failed > (quorum ?? total)
}
