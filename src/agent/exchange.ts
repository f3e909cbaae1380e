import { Failure } from '../base/failure.ts'
import { isObject } from '../base/json.ts'
import { LIMITS } from '../base/limits.ts'
import { checkSize, concat } from '../base/size.ts'
import type { AgentResult } from '../engine/agent-records.ts'
import { sourceAt } from '../engine/context.ts'
import { type AssistantMessage, CUT_OFF, type Message, type ModelReply, type ToolResult } from '../engine/dialogue.ts'
import type { Machine } from '../engine/machine.ts'
import { assistantMessage, textOf, toolCallsOf, toolMessage, userMessage } from '../engine/parts.ts'
import type { Agent } from '../engine/records.ts'
import { readJsonAnswer } from '../graph/structured.ts'
import { type AgentConfig, configOf, isOutOfBudget } from './config.ts'
import { asMade, decideCalls, errorResult } from './pipeline.ts'
import { earlierToolEffects, recordToolEffect, teamToolEffects } from './tool-effects.ts'
import { HANDOFF } from './tools.ts'

// Handles a model's reply, which is either a final answer or tool calls that each get a result.

const MAX_MISSES = 3

/** Appends to the agent's messages, and to the chat if it has one. Pass a tool call only together with its result. */
export function record(m: Machine, agent: Agent, messages: Message[]): void {
  const all = concat(agent.messages, messages) as Message[]
  checkSize(all, "the agent's messages", LIMITS.runBytes)
  m.update(agent, { messages: all })
  if (agent.chat) m.command({ type: 'say', messages })
}

function conclude(m: Machine, agent: Agent, result: Omit<AgentResult, 'data'> & Partial<AgentResult>) {
  m.update(agent, { result: { data: null, ...result } })
}

function takeAnswer(m: Machine, agent: Agent, config: AgentConfig, reply: AssistantMessage, finish: string) {
  const { schema } = config
  const text = textOf(reply)
  const read = schema ? readJsonAnswer(text, schema) : { value: null }
  if ('value' in read) {
    record(m, agent, [reply])
    const stop_reason = CUT_OFF.get(finish) ?? (isOutOfBudget(agent, config) ? 'tool_budget' : 'done')
    return conclude(m, agent, { text, data: read.value, stop_reason })
  }
  if (agent.misses + 1 >= MAX_MISSES) {
    m.update(agent, { misses: 0 })
    throw new Failure('invalid_output', `the agent's answer was refused ${MAX_MISSES} times: ${read.problem}`, {
      retryable: true,
    })
  }
  record(m, agent, [
    reply,
    userMessage(`That answer cannot be used: ${read.problem}. Answer again, with only the JSON.`),
  ])
  m.update(agent, { misses: agent.misses + 1 })
}

export function takeReply(m: Machine, agent: Agent, config: AgentConfig, { parts, finish, model }: ModelReply): void {
  const reply: AssistantMessage = { role: 'assistant', parts, model, ...(CUT_OFF.has(finish) && { incomplete: true }) }
  const tool_calls = toolCallsOf(reply)
  if (tool_calls.length === 0) return takeAnswer(m, agent, config, reply, finish)
  const { tools, others, budget } = config
  const decisions = decideCalls(tool_calls, {
    tools,
    others,
    earlier: agent.messages,
    toolEffects: earlierToolEffects(m, agent),
    teamEffects: teamToolEffects(m, agent),
    budgetLeft: budget - agent.spent,
  })
  m.update(agent, {
    exchange: { reply, results: tool_calls.map(() => null) },
  })

  for (const [index, call] of tool_calls.entries()) {
    const decision = decisions[index]
    m.emit('tool.called', { id: call.id, name: call.name, input: call.input }, sourceAt(m, agent))
    if (!decision) continue
    if ('handoff' in decision) {
      takeResult(m, agent, index, {
        type: 'tool_result',
        tool_call_id: call.id,
        name: call.name,
        result: { handed_off_to: decision.handoff },
      })
    } else if ('refusal' in decision) {
      takeResult(m, agent, index, errorResult(call, decision.refusal))
    } else {
      const { tool, input, needsApproval } = decision
      const ran = tool.isIdempotent(input) ? 'read' : 'write'
      m.spawn({
        kind: 'tool',
        parent: agent.id,
        index,
        call,
        input,
        ran,
        target: tool.target,
        needsApproval,
      })
    }
  }
}

/** Records the result of one tool call. A call that was refused does not count against the budget. */
export function takeResult(m: Machine, agent: Agent, index: number, message: ToolResult): void {
  const { exchange, spent } = agent
  if (!exchange) return
  const { tool_call_id: id, name, result, is_error, ran, is_state, review } = message
  m.emit(
    'tool.returned',
    {
      id,
      name,
      result,
      ok: !is_error,
      refused: is_error === true && !ran,
      ...(is_state && { is_state }),
      ...(review && { review }),
    },
    sourceAt(m, agent),
  )
  const call = toolCallsOf(exchange.reply)[index]
  if (call) recordToolEffect(m, agent, review ? asMade(call, message, configOf(m, agent).tools) : call, message)
  m.update(agent, {
    exchange: { ...exchange, results: exchange.results.with(index, message) },
    spent: spent + Number(ran !== undefined),
  })
}

/** Moves a reply and its tool results into the agent's messages. Call it once every tool call has its result. */
export function closeExchange(m: Machine, agent: Agent, config: AgentConfig): void {
  if (!agent.exchange) return
  const { others, schema } = config
  const { reply } = agent.exchange
  const results = agent.exchange.results.filter((result) => result !== null)
  record(m, agent, [reply, ...results.map(toolMessage)])
  const misses = results.some(({ ran }) => ran) ? 0 : agent.misses + 1
  m.update(agent, { exchange: undefined, misses: misses % MAX_MISSES })

  const passed =
    others.length > 0 ? results.find(({ name, is_error }) => name === HANDOFF && !is_error)?.result : undefined
  if (isObject(passed))
    return conclude(m, agent, { text: textOf(reply), stop_reason: 'handoff', handoff: String(passed.handed_off_to) })
  if (misses < MAX_MISSES) return
  if (schema)
    throw new Failure('invalid_output', 'the agent gave no answer: it kept making tool calls that were refused', {
      retryable: true,
    })
  conclude(m, agent, { text: textOf(reply), stop_reason: isOutOfBudget(agent, config) ? 'tool_budget' : 'stuck' })
}

/**
 * Keeps a chat's history valid when its turn is stopped: partial text is marked incomplete, and each tool call gets a
 * result.
 */
export function abandonTurn(m: Machine, agent: Agent): void {
  const messages: Message[] = []
  for (const child of m.children(agent)) {
    const text = child.kind === 'call' && child.purpose === 'reply' ? m.environment.streamed(child.id) : ''
    if (text) messages.push({ ...assistantMessage(text), incomplete: true })
  }
  if (agent.exchange) {
    const { reply, results } = agent.exchange
    const error = {
      code: 'cancelled',
      message: 'The turn was stopped before this call returned. It may or may not have taken effect.',
    }
    messages.push(
      reply,
      ...toolCallsOf(reply).map((call, index) => toolMessage(results[index] ?? errorResult(call, error))),
    )
  }
  if (messages.length > 0) m.command({ type: 'say', messages })
}
