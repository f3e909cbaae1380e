import type { LanguageModelV4ToolCall, LanguageModelV4Usage } from '@ai-sdk/provider'
import { Failure } from '../base/failure.ts'
import type { Json, JsonObject } from '../base/json.ts'
import { parseJson, stringifyJson } from '../base/json-text.ts'
import { LIMITS } from '../base/limits.ts'
import { checkSize, tooLarge } from '../base/size.ts'
import type { ModelReply, ModelRequest, Spend, ToolCall } from '../engine/dialogue.ts'
import { estimateTokens } from '../engine/tasks/metering.ts'
import type { Env } from '../platform/env.ts'
import { modelFailure } from './errors.ts'
import { reportHealth } from './health.ts'
import { toCallOptions } from './prompt.ts'
import { languageModelOf } from './providers.ts'

export interface Generation {
  env: Env
  tenant: string
  /** `provider:model`; undefined if none is set. */
  model: string | undefined
  signal: AbortSignal
  stream(text: string): void
  /**
   * Reports the tokens used. Called at the end of every request that the provider began to answer, even a failed one.
   */
  onSpend(spend: Spend): void
  waitUntil(work: Promise<unknown>): void
}

function toolCallOf({
  toolCallId: id,
  toolName: name,
  input: text,
  providerMetadata,
}: LanguageModelV4ToolCall): ToolCall {
  const metadata: JsonObject | undefined = providerMetadata && JSON.parse(stringifyJson(providerMetadata))
  try {
    const input: Json = parseJson(text.trim() || '{}')
    checkSize([[[input]]], 'the arguments')
    return { id, name, input, ...(metadata && { metadata }) }
  } catch {
    return { id, name, input: text, malformed: true }
  }
}

function spendOf(
  usage: LanguageModelV4Usage | undefined,
  request: ModelRequest,
  written: number,
  firstTokenMs?: number,
): Spend {
  const [input, output] = [usage?.inputTokens.total, usage?.outputTokens.total]
  const input_tokens = input || estimateTokens(stringifyJson(request).length)
  const output_tokens = output || estimateTokens(written)
  const estimated = !input || (!output && written > 0)
  return {
    tokens: { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens },
    firstTokenMs,
    ...(estimated && { estimated }),
  }
}

/** Makes one streamed request to one model. The engine does retries and failover, so that each try is journalled. */
export async function generate(
  request: ModelRequest,
  { env, tenant, model = '', signal, stream, onSpend, waitUntil }: Generation,
): Promise<ModelReply> {
  const languageModel = await languageModelOf(env, model)
  const reply: ModelReply = { text: '', tool_calls: [], finish: '', model }
  const startedAt = Date.now()
  let [written, hasBegun] = [0, false]
  let usage: LanguageModelV4Usage | undefined
  let firstTokenMs: number | undefined
  let streamError: { error: unknown } | undefined
  try {
    const response = await languageModel.doStream({ ...toCallOptions(request, model), abortSignal: signal })
    hasBegun = true
    for await (const part of response.stream) {
      if (part.type === 'error') streamError ??= part
      else if (part.type === 'tool-call') reply.tool_calls.push(toolCallOf(part))
      else if (part.type === 'finish') {
        usage = part.usage
        reply.finish =
          part.finishReason.raw === undefined && part.finishReason.unified === 'other' ? '' : part.finishReason.unified
      } else if ('delta' in part && part.delta && !streamError) {
        firstTokenMs ??= Date.now() - startedAt
        written += part.delta.length
        if (written > LIMITS.outputBytes) throw tooLarge("the model's answer", LIMITS.outputBytes)
        if (part.type !== 'text-delta') continue
        reply.text += part.delta
        if (!request.quiet) stream(part.delta)
      }
    }
    if (streamError) throw streamError.error
    if (['', 'error', 'interrupted'].includes(reply.finish)) throw new Error('its stream ended before the answer did')
    waitUntil(reportHealth(env, tenant, model, null))
    return reply
  } catch (thrown) {
    if (thrown instanceof Failure) throw thrown
    const failure = modelFailure(env, model, thrown)
    // A request that Rondo cancelled does not count against the model's health, unless it was for a timeout.
    const isTimedOut = signal.aborted && signal.reason?.name === 'TimeoutError'
    if (isTimedOut || (failure.isOutage && !signal.aborted))
      waitUntil(reportHealth(env, tenant, model, isTimedOut ? 'timeout' : failure.reason))
    throw failure
  } finally {
    if (hasBegun) onSpend(spendOf(usage, request, written, firstTokenMs))
  }
}
