import { sourceAt } from '../engine/context.ts'
import type { ModelRequest } from '../engine/dialogue.ts'
import type { Machine } from '../engine/machine.ts'
import { userMessage } from '../engine/parts.ts'
import type { Agent } from '../engine/records.ts'
import { type AgentConfig, configOf, priorMessagesOf, taskIndexOf } from './config.ts'
import {
  bytesFor,
  bytesOf,
  chooseCut,
  clip,
  fixedBytesOf,
  joinClipped,
  linesToSummarise,
  maxSummarisedBytes,
  maxSummaryTokens,
  smallerWindow,
} from './history.ts'
import { draftRequest, taskMessageOf } from './request.ts'

const INSTRUCTIONS =
  'Summarise this record of a conversation for an assistant that will carry it on without seeing it. ' +
  'Keep names, numbers, decisions, what each tool call did, and what is still open. Write short lines, and nothing else.'

/** How many more messages must be replaced by a summary for the next request to fit the context window. */
export function overflowOf(m: Machine, agent: Agent, config: AgentConfig): number {
  const { request, pinned, shown } = draftRequest(m, agent, config)
  const cut = chooseCut(shown, fixedBytesOf(request) + bytesOf(pinned), config.contextTokens)
  // Summarising only the task message frees no room, because `draftRequest` always includes the task.
  const isTaskAlone = cut === 1 && agent.compaction.cut === taskIndexOf(m, agent)
  return isTaskAlone ? 0 : cut
}

/**
 * Called when a model has refused a request as too long. Takes its window to be smaller from now on, so that the next
 * step compacts the history. Returns false if that cannot help.
 */
export function shrinkWindow(m: Machine, agent: Agent): boolean {
  const config = configOf(m, agent)
  const { request } = draftRequest(m, agent, config)
  const unsummarised = draftRequest(m, { ...agent, compaction: { cut: agent.compaction.cut } }, config).request
  const needed = fixedBytesOf(unsummarised) + bytesOf([taskMessageOf(m, agent, config)])
  const contextTokens = smallerWindow(config.contextTokens, fixedBytesOf(request) + bytesOf(request.messages), needed)
  if (contextTokens) m.update(agent, { contextTokens })
  return contextTokens !== undefined
}

function linesOf(m: Machine, agent: Agent, count: number) {
  const { compaction } = agent
  return linesToSummarise(
    compaction,
    [...priorMessagesOf(m, agent), ...agent.messages].slice(compaction.cut, compaction.cut + count),
  )
}

export function summaryRequest(m: Machine, agent: Agent, count: number): ModelRequest {
  const { contextTokens } = configOf(m, agent)
  const text = joinClipped(linesOf(m, agent, count), maxSummarisedBytes(contextTokens))
  return {
    system: INSTRUCTIONS,
    messages: [userMessage(text)],
    options: { max_tokens: maxSummaryTokens(contextTokens) },
    quiet: true,
  }
}

/** Replaces `count` messages with the summary that the model has `written`, or else with an excerpt of each. */
export function compact(m: Machine, agent: Agent, count: number, written?: string): void {
  const room = bytesFor(maxSummaryTokens(configOf(m, agent).contextTokens))
  const summary = written ? clip(written, room) : joinClipped(linesOf(m, agent, count), room)
  const cut = agent.compaction.cut + count
  m.update(agent, { compaction: { cut, summary } })
  m.emit('history.compacted', { messages: count, summary, by: written ? 'model' : 'excerpt' }, sourceAt(m, agent))
  // After an overflow the window is a guess. The chat keeps what it had until a reply shows that this was the cause.
  if (agent.contextTokens === undefined) saveSummary(m, agent)
}

/** Makes the agent's compaction the chat's, for its later turns. */
export function saveSummary(m: Machine, { chat, compaction: { cut, summary } }: Agent): void {
  if (chat && cut > 0 && summary !== undefined)
    m.command({ type: 'summary', upTo: Math.min(chat.to, chat.from + cut), summary })
}
