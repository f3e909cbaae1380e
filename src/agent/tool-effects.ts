import type { RunError } from '../base/failure.ts'
import { toText } from '../base/json.ts'
import { concat } from '../base/size.ts'
import type { ToolEffect } from '../engine/agent-records.ts'
import { visitOf } from '../engine/context.ts'
import type { ToolCall, ToolMessage } from '../engine/dialogue.ts'
import { raise } from '../engine/ending.ts'
import type { Machine } from '../engine/machine.ts'
import type { Agent, Task, Team, Visit } from '../engine/records.ts'
import { nextLink } from '../engine/tasks/recovery.ts'
import { clip } from './history.ts'
import { hadNoEffect } from './pipeline.ts'

// A node that is tried again gets a new agent or team. What its tools changed outlives them, so that it is not redone.

const RESULT_BYTES = 1_000

/** A fallback shares the record of the node that it stands in for. */
function recordingVisitOf(m: Machine, task: Task): Visit {
  const visit = visitOf(m, task)
  const parent = m.task(visit.parent)
  return parent?.kind === 'visit' ? recordingVisitOf(m, parent) : visit
}

const actorOf = (agent: Agent) => (agent.member === undefined ? agent.id : agent.parent)

export function recordToolEffect(m: Machine, agent: Agent, { name, input }: ToolCall, message: ToolMessage): void {
  if (message.ran !== 'write' || hadNoEffect(message)) return
  const visit = recordingVisitOf(m, agent)
  const effect: ToolEffect = { by: actorOf(agent), name, input, result: clip(toText(message.result), RESULT_BYTES) }
  m.update(visit, { toolEffects: concat(visit.toolEffects ?? [], [effect]) as ToolEffect[] })
}

export const earlierToolEffects = (m: Machine, agent: Agent): ToolEffect[] =>
  recordingVisitOf(m, agent).toolEffects?.filter(({ by }) => by !== actorOf(agent)) ?? []

/** Once a tool has changed something, only the node itself may retry: a node around it would start with no record. */
export function giveUp(m: Machine, task: Agent | Team, error: RunError): void {
  const visit = visitOf(m, task)
  const isSafe = !recordingVisitOf(m, task).toolEffects || nextLink(m, visit, error) >= 0
  raise(m, task, { ...error, node: visit.name, attempt: visit.attempt, retryable: error.retryable && isSafe })
}
