import { formatIssue, quote, suggest } from '../base/issue.ts'
import { canonical, isObject, type Json } from '../base/json.ts'
import type { ToolEffect } from '../engine/agent-records.ts'
import type { Message, ToolCall, ToolResult } from '../engine/dialogue.ts'
import { toolCallsOf } from '../engine/parts.ts'
import { HANDOFF, type Tool } from './tools.ts'

export type Refusal = {
  code: 'tool_not_allowed' | 'invalid_arguments' | 'repeated_call' | 'tool_budget' | 'not_approved'
  message: string
}

export type ToolDecision =
  { refusal: Refusal } | { tool: Tool; input: Json; needsApproval: boolean } | { handoff: string }

export interface ToolCallContext {
  tools: Map<string, Tool>
  /** The agent's own messages so far. */
  earlier: Message[]
  /** What earlier attempts at its node changed. */
  toolEffects: ToolEffect[]
  /** What its team's earlier turns changed, if those calls may not be repeated either. */
  teamEffects: ToolEffect[]
  budgetLeft: number
  /** The members that it may hand off to. */
  others: string[]
}

// How often a call that is not read-only may be made with the same arguments, if it is idempotent or had no effect.
const MAX_SAME_CALLS = 2

function inputOf(tool: Tool, written: Json): Json {
  const given = tool.isWrapped && isObject(written) ? (written.input ?? null) : written
  return tool.schema ? tool.schema.withDefaults(given) : given
}

/** Identifies a call, to detect repeats. Defaults are filled in, so spelling one out does not make a call different. */
function signatureOf({ name, input }: Pick<ToolCall, 'name' | 'input'>, tools: Map<string, Tool>): string {
  const tool = tools.get(name)
  return `${name} ${canonical(tool ? inputOf(tool, input) : input)}`
}

/** The call with the input that its approver gave it, if any, as the model would have written that. */
export function asMade(call: ToolCall, { review }: ToolResult, tools: Map<string, Tool>): ToolCall {
  if (review?.input === undefined) return call
  return { ...call, input: tools.get(call.name)?.isWrapped ? { input: review.input } : review.input }
}

const errorIn = ({ is_error, result }: ToolResult) =>
  is_error && isObject(result) && isObject(result.error) ? result.error : undefined

/** The engine calls the error of a call that is not idempotent retryable only if the call was refused or not sent. */
export const hadNoEffect = (message: ToolResult): boolean => errorIn(message)?.retryable === true

export const errorResult = (call: ToolCall, error: Json, ran?: ToolResult['ran']): ToolResult => ({
  type: 'tool_result',
  tool_call_id: call.id,
  name: call.name,
  result: { error },
  is_error: true,
  ...(ran && { ran }),
})

/** By signature: the calls that a person declined, those that may have changed something, and how often each ran. */
function pastCalls(messages: Message[], tools: Map<string, Tool>) {
  const past = { declined: new Set<string>(), acted: new Set<string>(), tries: new Map<string, number>() }
  messages.forEach((message, at) => {
    for (const [index, call] of toolCallsOf(message).entries()) {
      const answer = messages[at + 1 + index]?.parts[0]
      if (answer?.type !== 'tool_result') continue
      if (!answer.ran && errorIn(answer)?.code !== 'not_approved') continue
      const signature = signatureOf(call, tools)
      if (!answer.ran) past.declined.add(signature)
      else if (answer.ran === 'write' && !hadNoEffect(answer)) {
        past.acted.add(signature).add(signatureOf(asMade(call, answer, tools), tools))
        // After a write, earlier reads may give new results, so they may be repeated.
        past.tries.clear()
      } else past.tries.set(signature, (past.tries.get(signature) ?? 0) + 1)
    }
  })
  return past
}

/**
 * Decides whether each tool call of a reply may run. It must be allowed, well-formed, not a repeat and within budget.
 */
export function decideCalls(
  calls: ToolCall[],
  { tools, earlier, toolEffects, teamEffects, budgetLeft, others }: ToolCallContext,
): ToolDecision[] {
  const { declined, acted, tries } = pastCalls(earlier, tools)
  const done = new Map(toolEffects.map((effect) => [signatureOf(effect, tools), effect.result]))
  for (const effect of teamEffects) acted.add(signatureOf(effect, tools))
  let left = budgetLeft
  let isHandedOff = false
  const refuse = (code: Refusal['code'], message: string) => ({ refusal: { code, message } })

  return calls.map((call): ToolDecision => {
    const tool = tools.get(call.name)
    const isHandoff = call.name === HANDOFF && others.length > 0
    if (!tool && !isHandoff)
      return refuse('tool_not_allowed', `You have no tool ${quote(call.name)}. ${suggest(call.name, tools.keys())}`)
    if (call.malformed || !isObject(call.input))
      return refuse('invalid_arguments', 'The arguments must be one valid JSON object.')
    if (!tool || isHandoff) {
      const { to } = call.input
      if (typeof to !== 'string' || !others.includes(to))
        return refuse('invalid_arguments', `"to" must be one of: ${others.join(', ')}.`)
      if (isHandedOff) return refuse('repeated_call', 'You have already handed off.')
      isHandedOff = true
      return { handoff: to }
    }

    const input = inputOf(tool, call.input)
    const problems = tool.schema?.problems(input) ?? []
    if (problems.length > 0)
      return refuse(
        'invalid_arguments',
        `The arguments do not fit the schema: ${problems.slice(0, 5).map(formatIssue).join(' ')}`,
      )

    const signature = signatureOf(call, tools)
    if (declined.has(signature)) return refuse('not_approved', 'A person has already declined this exact call.')
    if (done.has(signature))
      return refuse('repeated_call', `An earlier attempt made this exact call, which gave: ${done.get(signature)}`)
    const count = tries.get(signature) ?? 0
    // A call that needs approval may be repeated, because a person decides each time.
    const needsApproval = tool.needsApproval(input)
    if (!needsApproval && (acted.has(signature) || (count >= MAX_SAME_CALLS && !tool.isReadOnly(input)))) {
      return refuse('repeated_call', 'You have already made this exact call. Use its result, or do something else.')
    }
    if (left-- <= 0) return refuse('tool_budget', 'You have no tool calls left. Answer with what you have.')
    if (tool.isIdempotent(input)) tries.set(signature, count + 1)
    else acted.add(signature)
    return { tool, input, needsApproval }
  })
}
