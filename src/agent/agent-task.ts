import { Failure } from '../base/failure.ts'
import { own } from '../base/json.ts'
import { formatCount } from '../base/limits.ts'
import { sizeOf } from '../base/size.ts'
import {
  type Memory,
  type ModelReply,
  type RankRequest,
  type RecallRequest,
  SERVICES,
  type StoreRequest,
  type ToolOffer,
  type ToolResult,
} from '../engine/dialogue.ts'
import type { Behaviour, Machine } from '../engine/machine.ts'
import { textOf } from '../engine/parts.ts'
import type { Agent, Call, Outcome } from '../engine/records.ts'
import { callService } from '../engine/tasks/services.ts'
import { compact, overflowOf, saveSummary, shrinkWindow, summaryRequest } from './compaction.ts'
import { type AgentConfig, configOf, taskOf, windowOf } from './config.ts'
import { abandonTurn, closeExchange, takeReply, takeResult } from './exchange.ts'
import { clip, maxTaskBytes } from './history.ts'
import { draftRequest } from './request.ts'
import { asQuery, describeOffer, MAX_OFFERED } from './selection.ts'
import { failAgent } from './tool-effects.ts'
import { serversOf } from './tools.ts'

const RECALLED = 5
const REMEMBERED_BYTES = 2_000

export function checkTask(text: string, contextTokens: number): void {
  const max = maxTaskBytes(contextTokens)
  if (sizeOf(text) <= max) return
  const message = `the text is longer than the limit of ${formatCount(max)} bytes that a context window of ${formatCount(contextTokens)} tokens leaves for it. Shorten it, or raise the model's context_tokens in MODELS, or MODEL_CONTEXT_TOKENS`
  throw new Failure('limit_exceeded', message, { details: { limit: 'context', max } })
}

/**
 * Starts the calls needed before the first model request: recalling memories, and listing and ranking tools. Returns
 * whether any is under way.
 */
function prepare(m: Machine, agent: Agent, { role, assignment, tools }: AgentConfig): boolean {
  const { chat, timeoutMs } = agent
  if (chat && !agent.memories) {
    const scopes: RecallRequest['scopes'] =
      m.header.identity.user_id === null ? ['conversation'] : ['user', 'conversation']
    const input: RecallRequest = { query: asQuery(taskOf(m, agent)), limit: RECALLED, scopes, since: chat.since }
    callService(m, agent, { protocol: SERVICES.recall, purpose: 'recall', input, timeoutMs, retries: 0 })
  }
  const unasked = serversOf(m, role, assignment).filter((server) => !own(agent.discovered, server))
  for (const protocol of unasked) callService(m, agent, { protocol, purpose: 'list', timeoutMs })
  if (unasked.length === 0 && tools.size > MAX_OFFERED && m.environment.hasEmbeddings && !agent.closeness) {
    callService(m, agent, { protocol: SERVICES.rank, purpose: 'rank', timeoutMs, retries: 0 })
  }
  return m.children(agent).size > 0
}

function wrapUp(m: Machine, agent: Agent, result: NonNullable<Agent['result']>) {
  if (!agent.chat || agent.isRemembered) {
    const { text, data, stop_reason } = result
    return m.finish(agent, { output: { text, data, stop_reason } })
  }
  const text = `User: ${clip(taskOf(m, agent), REMEMBERED_BYTES)}\nAssistant: ${clip(result.text, REMEMBERED_BYTES / 2)}`
  const input: StoreRequest = {
    text,
    scope: m.header.identity.user_id === null ? 'conversation' : 'user',
    fromChat: true,
  }
  callService(m, agent, { protocol: SERVICES.store, purpose: 'store', input, timeoutMs: agent.timeoutMs })
}

/**
 * Handles the outcome of one of the agent's calls. Memory, ranking and summary calls are optional: their failures show
 * in the events, and the agent goes on without them.
 */
function takeCall(m: Machine, agent: Agent, call: Call, outcome: Outcome) {
  const output = 'error' in outcome ? undefined : outcome.output
  if ('error' in outcome && call.overflowed && shrinkWindow(m, agent)) return m.wake(agent)
  if (call.purpose === 'recall') m.update(agent, { memories: (output ?? []) as Memory[] })
  else if (call.purpose === 'store') m.update(agent, { isRemembered: true })
  else if (call.purpose === 'rank') m.update(agent, { closeness: (output ?? []) as number[] })
  else if (call.purpose === 'summary')
    compact(m, agent, call.index ?? 0, output === undefined ? undefined : textOf(output as ModelReply).trim())
  else if ('error' in outcome) return failAgent(m, agent, outcome.error)
  else if (call.purpose === 'list')
    m.update(agent, { discovered: { ...agent.discovered, [call.protocol]: output as ToolOffer[] } })
  else {
    if (agent.contextTokens !== undefined) saveSummary(m, agent)
    takeReply(m, agent, configOf(m, agent), output as ModelReply)
  }
  m.wake(agent)
}

/** The agent loop. Each `step` reads the agent's record and starts whatever has to happen next. */
export const agent: Behaviour<Agent> = {
  step(m, agent) {
    if (m.children(agent).size > 0) return
    const config = configOf(m, agent)
    closeExchange(m, agent, config)
    if (agent.result) return wrapUp(m, agent, agent.result)
    checkTask(taskOf(m, agent), windowOf(m, config.model))
    if (prepare(m, agent, config)) return

    const overflow = overflowOf(m, agent, config)
    const common = {
      protocol: SERVICES.model,
      model: config.model,
      timeoutMs: agent.timeoutMs,
    }
    callService(
      m,
      agent,
      overflow > 0 ? { ...common, purpose: 'summary', index: overflow, retries: 0 } : { ...common, purpose: 'reply' },
    )
  },

  // A request repeats the whole history, so it is built each time that it is sent and never stored.
  inputOf(m, agent, call) {
    if (call.purpose === 'reply') return draftRequest(m, agent, configOf(m, agent)).request
    if (call.purpose === 'summary') return summaryRequest(m, agent, call.index ?? 0)
    if (call.purpose !== 'rank') return call.input
    const texts = [...configOf(m, agent).tools.values()].map(({ offer }) => describeOffer(offer))
    return { query: asQuery(taskOf(m, agent)), texts } satisfies RankRequest
  },

  onChild(m, agent, child, outcome) {
    if (child.kind === 'call') return takeCall(m, agent, child, outcome)
    if ('error' in outcome) return failAgent(m, agent, outcome.error)
    if (child.kind === 'tool') takeResult(m, agent, child.index, outcome.output as ToolResult)
    m.wake(agent)
  },

  onError: failAgent,

  halt(m, agent) {
    if (agent.chat) abandonTurn(m, agent)
  },
}
