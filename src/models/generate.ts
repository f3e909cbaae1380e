import { Failure } from '../base/failure.ts'
import { formatCount } from '../base/limits.ts'
import { CUT_OFF, type ModelReply, type ModelRequest, type Spend } from '../engine/dialogue.ts'
import { estimateInput, textOf, toolCallsOf } from '../engine/parts.ts'
import { estimateTokens, type Price, toTokens } from '../engine/usage.ts'
import type { Env } from '../platform/env.ts'
import { modelSettingsOf, settingsOf } from '../platform/settings.ts'
import { ModelFailure, modelFailure } from './errors.ts'
import { reportHealth } from './health.ts'
import { openStream } from './open-stream.ts'
import { providerOf } from './providers.ts'
import { ReplyReader } from './reply.ts'
import type { Piece } from './think-tags.ts'

export interface Generation {
  env: Env
  tenant: string
  /** `provider:model`; undefined if none is set. */
  model: string | undefined
  signal: AbortSignal
  /** Names the span of this request, if traces are on. */
  traceparent?: string
  stream(piece: Piece): void
  /**
   * Reports the tokens used. Called at the end of every request that the provider began to answer, even a failed one.
   */
  onSpend(spend: Spend): void
  onWarning(warning: string): void
  waitUntil(work: Promise<unknown>): void
}

function spendOf(
  { usage, written, firstTokenAt }: ReplyReader,
  request: ModelRequest,
  startedAt: number,
  price?: Price,
): Spend {
  const input = usage?.inputTokens.total
  // Some servers count reasoning in their total, but not in the output.
  const output = Math.max(usage?.outputTokens.total ?? 0, input ? Number(usage?.raw?.total_tokens ?? 0) - input : 0)
  const counts = {
    input: input || estimateInput(request),
    output: output || estimateTokens(written),
    cached: usage?.inputTokens.cacheRead,
    cacheWrite: usage?.inputTokens.cacheWrite,
    reasoning: usage?.outputTokens.reasoning,
  }
  const estimated = !input || (!output && written > 0)
  return {
    tokens: toTokens(counts, price),
    firstTokenMs: firstTokenAt && firstTokenAt - startedAt,
    ...(estimated && { estimated }),
  }
}

// No server cuts a shorter prompt, and no tokenizer needs so many characters for each token.
const [MIN_CUT_CHARACTERS, MAX_CHARACTERS_PER_TOKEN] = [3_000, 8]
// An answer that is really empty takes no more than this.
const BLANK_TOKENS = 8

/** What the operator should know of an answer that is otherwise good. */
function warningOf(
  { ignored, usage }: ReplyReader,
  { system = '', messages }: ModelRequest,
  { model, parts }: ModelReply,
): string | undefined {
  const read = usage?.inputTokens.total ?? 0
  const sent = messages.reduce((sum, message) => sum + textOf(message).length, system.length)
  // Ollama drops the start of a prompt that is longer than its window, and says nothing.
  if (read > 0 && sent >= MIN_CUT_CHARACTERS && sent > read * MAX_CHARACTERS_PER_TOKEN)
    return `${model} counted only ${formatCount(read)} tokens in ${formatCount(sent)} characters, so its server may have cut the prompt. Give its real window as context_tokens in MODELS`
  const unseen = (usage?.outputTokens.total ?? 0) - (usage?.outputTokens.reasoning ?? 0)
  if (parts.length === 0 && unseen > BLANK_TOKENS)
    return `${model} wrote ${unseen} tokens, and its server passed none on. It may have dropped a malformed tool call`
  return ignored.length > 0 ? `${model} does not take ${ignored.join(', ')}, which was left out` : undefined
}

function checkNotBlank(reply: ModelReply) {
  if (!CUT_OFF.has(reply.finish) || textOf(reply).trim() || toolCallsOf(reply).length > 0) return
  const remedy =
    reply.finish === 'length'
      ? 'Raise max_tokens in model_options or max_output_tokens in MODELS, or lower reasoning'
      : "The provider's content filter stopped it"
  const details = { model: reply.model, status: null, finish: reply.finish }
  throw new Failure('model_error', `${reply.model} was cut off before it said anything. ${remedy}`, { details })
}

/** Makes one streamed request to one model. The engine does retries and failover, so that each try is journalled. */
export async function generate(request: ModelRequest, generation: Generation): Promise<ModelReply> {
  const { env, tenant, model = '', signal, waitUntil } = generation
  const target = await providerOf(env, model)
  const settings = modelSettingsOf(settingsOf(env), model)
  const reader = new ReplyReader(request.quiet ? () => {} : generation.stream)
  const startedAt = Date.now()
  let hasBegun = false
  try {
    const stream = await openStream(request, target, settings, generation)
    hasBegun = true
    for await (const part of stream) reader.read(part)
    if (reader.broken) throw reader.broken.error
    if (['', 'error', 'interrupted'].includes(reader.finish)) throw new Error('its stream ended before the answer did')
    waitUntil(reportHealth(env, tenant, model, null))
    const reply = { parts: reader.end(), finish: reader.finish, model }
    const warning = warningOf(reader, request, reply)
    if (warning) generation.onWarning(warning)
    checkNotBlank(reply)
    return reply
  } catch (thrown) {
    if (thrown instanceof Failure) throw thrown
    const failure = modelFailure(env, model, thrown)
    // A request that Rondo cancelled does not count against the model's health, unless it was for a timeout.
    if (signal.aborted && signal.reason?.name === 'TimeoutError') waitUntil(reportHealth(env, tenant, model, 'timeout'))
    else if (failure instanceof ModelFailure && failure.isOutage && !signal.aborted)
      waitUntil(reportHealth(env, tenant, model, failure.reason))
    throw failure
  } finally {
    if (hasBegun) generation.onSpend(spendOf(reader, request, startedAt, settings.price))
  }
}
