import type { RunError } from '../base/failure.ts'
import { toText } from '../base/json.ts'
import { concat } from '../base/size.ts'
import type { ToolEffect } from '../engine/agent-records.ts'
import { manifestOf, visitOf } from '../engine/context.ts'
import type { ToolCall, ToolResult } from '../engine/dialogue.ts'
import { isOnce } from '../engine/effects.ts'
import { raise } from '../engine/ending.ts'
import type { Machine } from '../engine/machine.ts'
import type { Agent, Task, Team, ToolUse, Visit } from '../engine/records.ts'
import { keyOf } from '../engine/tasks/bodies.ts'
import { findRecoveryIndex } from '../engine/tasks/recovery.ts'
import { isIdempotent, isReadOnly } from '../graph/manifest.ts'
import { clip } from './history.ts'
import { hadNoEffect } from './pipeline.ts'

// A node that is retried gets a new agent or team. Tool calls that changed something are therefore recorded on the
// visit, so that the next attempt does not repeat them.

const RESULT_BYTES = 1_000

/** The visit that holds a task's `toolEffects`. A fallback uses that of the node that it replaces. */
function recordingVisitOf(m: Machine, task: Task): Visit {
  const visit = visitOf(m, task)
  const parent = m.task(visit.parent)
  return parent?.kind === 'visit' ? recordingVisitOf(m, parent) : visit
}

const actorOf = (agent: Agent) => (agent.member === undefined ? agent.id : agent.parent)

export function recordToolEffect(m: Machine, agent: Agent, { name, input }: ToolCall, message: ToolResult): void {
  if (message.ran !== 'write' || hadNoEffect(message)) return
  const visit = recordingVisitOf(m, agent)
  const effect: ToolEffect = { by: actorOf(agent), name, input, result: clip(toText(message.result), RESULT_BYTES) }
  m.update(visit, { toolEffects: concat(visit.toolEffects ?? [], [effect]) as ToolEffect[] })
}

export const earlierToolEffects = (m: Machine, agent: Agent): ToolEffect[] =>
  recordingVisitOf(m, agent).toolEffects?.filter(({ by }) => by !== actorOf(agent)) ?? []

/** Under `effects: once`, a team's members may not repeat each other's calls, nor their own of an earlier turn. */
export const teamToolEffects = (m: Machine, agent: Agent): ToolEffect[] =>
  agent.member !== undefined && isOnce(m, agent) ? (recordingVisitOf(m, agent).toolEffects ?? []) : []

/** An idempotent tool has one key for all attempts at the node. With the input, it makes the idempotency key. */
export function toolKey(m: Machine, tool: ToolUse, target: { protocol: string; mcpTool?: string }): string {
  const manifest = manifestOf(m, target.protocol)
  if (!isIdempotent(manifest, tool.input) || isReadOnly(manifest, tool.input)) return `tool${tool.id}`
  return `${keyOf(recordingVisitOf(m, tool))}/tool/${target.protocol}/${target.mcpTool ?? ''}`
}

/**
 * Fails an agent or a team. Once a tool has changed something, only the node's own `on_failure` may retry it: retrying
 * an enclosing node would make a new visit, without the `toolEffects`. Under `effects: once` it keeps the visit.
 */
export function failAgent(m: Machine, task: Agent | Team, error: RunError): void {
  const visit = visitOf(m, task)
  const isSafe = !recordingVisitOf(m, task).toolEffects || isOnce(m, task) || findRecoveryIndex(m, visit, error) >= 0
  raise(m, task, { ...error, node: visit.name, attempt: visit.attempt, retryable: error.retryable && isSafe })
}
