import { Failure, type RunError } from '../../base/failure.ts'
import { isObject, type Json } from '../../base/json.ts'
import { stringifyJson } from '../../base/json-text.ts'
import { exceeded, formatCount } from '../../base/limits.ts'
import { sourceAt, workflowOf } from '../context.ts'
import type { Memory, ModelReply, ModelRequest, RecallRequest, Spend, StoreRequest } from '../dialogue.ts'
import type { Machine } from '../machine.ts'
import type { CallResult } from '../messages.ts'
import { estimateInput, textOf } from '../parts.ts'
import { type Call, ROOT } from '../records.ts'
import { addSpend, addTokens, estimateTokens, publicTokens, toTokens } from '../usage.ts'

// What model calls cost, and the events of calls that are not a node's own.

/** Estimates the tokens of a model call that is aborted in mid-answer, for which the provider will give no count. */
export function spendSoFar(m: Machine, call: Call, input: () => Json): Spend | undefined {
  const written =
    call.models && call.sent !== undefined
      ? m.environment.streamed(call.id).length + m.environment.reasoned(call.id)
      : 0
  if (written === 0) return undefined
  // The input of a model protocol is not yet a request.
  const read = call.purpose ? estimateInput(input() as ModelRequest) : estimateTokens(stringifyJson(input()).length)
  const counts = { input: read, output: estimateTokens(written) }
  return { tokens: toTokens(counts, m.environment.modelFacts(call.models?.[0]).price), estimated: true }
}

export function charge(m: Machine, call: Call, { tokens, firstTokenMs }: Spend): void {
  const sentAt = call.sentAt ?? m.now
  Object.assign(m.header.usage, addTokens(m.header.usage, tokens))
  const [model] = call.models ?? []
  const { spendByModel } = m.header
  if (model) m.header.spendByModel = { ...spendByModel, [model]: addSpend(spendByModel?.[model], tokens) }
  for (const task of m.lineage(call)) {
    if (task.kind === 'visit' || (task.kind === 'graph' && task.own && task.id !== ROOT))
      m.update(task, { tokens: addTokens(task.tokens, tokens) })
    const isHeard = firstTokenMs !== undefined && (call.purpose ?? 'reply') === 'reply'
    if (task.kind === 'visit' && isHeard)
      m.update(task, { firstTokenMs: task.firstTokenMs ?? sentAt + firstTokenMs - (task.startedAt ?? sentAt) })
  }
}

/** The run's workflow and the called ones around a call, each with what its model calls have used. */
const budgetsAround = (m: Machine, call: Call) =>
  m
    .lineage(call)
    .flatMap((task) =>
      task.kind === 'graph' && task.own
        ? { workflow: workflowOf(m, task), used: task.id === ROOT ? m.header.usage : task.tokens }
        : [],
    )

/**
 * The error for a workflow around the call that is over its `limits.tokens` or `limits.cost`. Before a call, it is
 * enough to have reached the limit.
 */
export function overspending(m: Machine, call: Call, when: 'before' | 'after'): RunError | undefined {
  const isOver = (amount: number, limit: number) => (when === 'before' ? amount >= limit : amount > limit)
  for (const { workflow, used } of budgetsAround(m, call)) {
    const { name, limits } = workflow
    const [tokens, cost] = [used?.total_tokens ?? 0, used?.cost ?? 0]
    if (limits.tokens !== undefined && isOver(tokens, limits.tokens))
      return exceeded(
        'tokens',
        limits.tokens,
        `"${name}" has used ${formatCount(tokens)} tokens, and its limits.tokens is ${formatCount(limits.tokens)}`,
      ).error
    if (limits.cost !== undefined && isOver(cost, limits.cost))
      return exceeded(
        'cost',
        limits.cost,
        `"${name}" has spent ${cost} USD on models, and its limits.cost is ${limits.cost}`,
      ).error
  }
  return undefined
}

/** The models that a call may try. Under `limits.cost`, one without a price could spend unseen, and so is left out. */
export function modelsFor(m: Machine, call: Call, choice: string | undefined): string[] {
  const models = m.environment.models(choice)
  const limited = budgetsAround(m, call).find(({ workflow }) => workflow.limits.cost !== undefined)
  if (!limited || models.length === 0) return models
  const priced = models.filter((model) => m.environment.modelFacts(model).price)
  if (priced.length > 0) return priced
  const message = `"${limited.workflow.name}" has limits.cost, so ${models.join(' or ')} needs a price in MODELS`
  throw new Failure('model_not_configured', message)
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
      tokens: publicTokens(spend.tokens),
      estimated: spend.estimated ?? false,
      first_token_ms: spend.firstTokenMs ?? null,
    }
    const asked = { model: models[0] ?? null, purpose: purpose ?? protocol }
    if (failed) return m.emit('model.failed', { ...asked, ...cost, ...failed }, source)
    const reply = purpose && isObject(output) ? (output as ModelReply) : undefined
    const said = reply && { text: textOf(reply), finish: reply.finish }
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
