import type { RunError } from '../../base/failure.ts'
import { isObject, type Json } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { exceeded, formatCount } from '../../base/limits.ts'
import { sourceAt, workflowOf } from '../context.ts'
import type { Memory, ModelReply, RecallRequest, Spend, StoreRequest, Tokens } from '../dialogue.ts'
import type { Machine } from '../machine.ts'
import type { CallResult } from '../messages.ts'
import { type Call, ROOT, type Task } from '../records.ts'

// What model calls cost, and the events of calls that are not a node's own.

function sum(a: Tokens | undefined, b: Tokens): Tokens {
  const add = (key: keyof Tokens) => (a?.[key] ?? 0) + b[key]
  return { input_tokens: add('input_tokens'), output_tokens: add('output_tokens'), total_tokens: add('total_tokens') }
}

const CHARACTERS_PER_TOKEN = 4
export const estimateTokens = (characters: number): number => Math.ceil(characters / CHARACTERS_PER_TOKEN)

/** Estimates the tokens of a model call that is aborted in mid-answer, for which the provider will give no count. */
export function spendSoFar(m: Machine, call: Call, input: () => Json): Spend | undefined {
  const written = call.models && call.sent !== undefined ? m.environment.streamed(call.id).length : 0
  if (written === 0) return undefined
  const [input_tokens, output_tokens] = [estimateTokens(stringifyJson(input()).length), estimateTokens(written)]
  return { tokens: { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens }, estimated: true }
}

export function charge(m: Machine, call: Call, { tokens, firstTokenMs }: Spend): void {
  const sentAt = call.sentAt ?? m.now
  Object.assign(m.header.usage, sum(m.header.usage, tokens))
  for (const task of m.lineage(call)) {
    if (task.kind === 'visit' || (task.kind === 'graph' && task.own && task.id !== ROOT))
      m.update(task, { tokens: sum(task.tokens, tokens) })
    const isHeard = firstTokenMs !== undefined && (call.purpose ?? 'reply') === 'reply'
    if (task.kind === 'visit' && isHeard)
      m.update(task, { firstTokenMs: task.firstTokenMs ?? sentAt + firstTokenMs - (task.startedAt ?? sentAt) })
  }
}

/** The error for a workflow around the call that has fewer than `needed` of its `limits.tokens` left. */
export function tokenShortage(m: Machine, call: Call, needed: number): RunError | undefined {
  const used = (task: Task) =>
    (task.id === ROOT ? m.header.usage : task.kind === 'graph' ? task.tokens : undefined)?.total_tokens ?? 0
  for (const task of m.lineage(call).filter((above) => above.kind === 'graph' && above.own)) {
    const { name, limits } = workflowOf(m, task)
    if (limits.tokens === undefined || used(task) + needed <= limits.tokens) continue
    return exceeded(
      'tokens',
      limits.tokens,
      `"${name}" has used ${formatCount(used(task))} tokens, and its limits.tokens is ${formatCount(limits.tokens)}`,
    ).error
  }
  return undefined
}

/** Charges the tokens and emits the event for one finished attempt at a model call or an internal call. */
export function report(m: Machine, call: Call, result: CallResult): void {
  const { purpose, models, protocol, input } = call
  if (!purpose && !models) return
  const source = sourceAt(m, call)
  const { spend, warning } = result
  const sentAt = call.sentAt ?? m.now
  const duration = m.now - sentAt
  const failed = 'error' in result && { duration, error: result.error, ...(warning && { warning }) }
  const ended = { duration, ...(warning && { warning }) }
  const output = 'output' in result ? result.output : null
  if (spend) charge(m, call, spend)

  if (models) {
    const cost = spend && {
      tokens: spend.tokens,
      estimated: spend.estimated ?? false,
      first_token_ms: spend.firstTokenMs ?? null,
    }
    const asked = { model: models[0] ?? null, purpose: purpose ?? protocol }
    if (failed) return m.emit('model.failed', { ...asked, ...cost, ...failed }, source)
    const reply = purpose && isObject(output) ? (output as Partial<ModelReply>) : undefined
    const said = reply && { text: reply.text ?? '', finish: reply.finish ?? null }
    m.emit('model.returned', { ...asked, ...said, ...cost, ...ended }, source)
  } else if (purpose === 'recall') {
    const { since: _, ...asked } = input as RecallRequest
    if (failed) m.emit('memory.failed', { ...asked, ...failed }, source)
    else m.emit('memory.recalled', { ...asked, memories: output as Memory[], ...ended }, source)
  } else if (purpose === 'store') {
    const { fromChat: _, ...asked } = input as StoreRequest
    if (failed) m.emit('memory.failed', { ...asked, ...failed }, source)
    else if (output) m.emit('memory.stored', { ...asked, ...ended }, source)
  } else if (failed) m.emit('service.failed', { protocol, purpose: purpose ?? null, ...failed }, source)
}
