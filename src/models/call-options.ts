import type { SharedV4ProviderOptions } from '@ai-sdk/provider'
import { withDoubles } from '../base/json.ts'
import type { ModelRequest } from '../engine/dialogue.ts'
import { listOf } from '../graph/fields.ts'
import type { Feature, ModelEntry } from '../platform/model-settings.ts'
import { type Recipient, toPrompt } from './prompt.ts'
import type { Call } from './provider.ts'
import { isPlainMap, toFunctionTool, toProviderSchema } from './tool-schema.ts'

/** A request in the AI SDK's form, without what the model's entry in `MODELS` says that it refuses. */
export function toCallOptions(request: ModelRequest, recipient: Recipient, settings: ModelEntry): Call {
  const { schema, tools = [], options = {} } = request
  const { unsupported = [], max_output_tokens: most } = settings
  const takes = (feature: Feature) => !unsupported.includes(feature)
  const ifTaken = <T>(feature: Feature, value: T) => (takes(feature) ? value : undefined)
  const stop = listOf(options.stop)
  const maxTokens = options.max_tokens === undefined ? most : Math.min(options.max_tokens, most ?? options.max_tokens)
  return {
    prompt: toPrompt(request.system, request.messages, recipient),
    temperature: ifTaken('temperature', options.temperature),
    topP: ifTaken('top_p', options.top_p),
    maxOutputTokens: ifTaken('max_tokens', maxTokens),
    stopSequences: ifTaken('stop', stop.length > 0 ? stop : undefined),
    seed: ifTaken('seed', options.seed),
    reasoning: ifTaken('reasoning', options.reasoning),
    providerOptions: withDoubles(options.provider ?? {}) as SharedV4ProviderOptions,
    ...(tools.length > 0 && {
      tools: tools.map(toFunctionTool),
      toolChoice: { type: request.toolsClosed ? 'none' : 'auto' },
    }),
    // JSON modes need a map at the top. Either way, the prompt has the schema and the answer is checked against it.
    ...(isPlainMap(schema) &&
      takes('json_schema') && { responseFormat: { type: 'json', name: 'answer', schema: toProviderSchema(schema) } }),
  }
}
