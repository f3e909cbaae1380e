import { EventSourceParserStream } from 'eventsource-parser/stream'
import { createWorkersAI } from 'workers-ai-provider'
import { stringifyJson } from '../../base/json-text.ts'
import { joinUserTexts, type Provider, type StreamParts } from '../provider.ts'

// Workers AI, through its binding.

// The service's own default is 256.
const DEFAULT_MAX_TOKENS = 2_048

type Chunk = {
  response?: unknown
  tool_calls?: unknown
  choices?: { delta?: { content?: unknown; tool_calls?: unknown } }[]
}

/** Some models put each token in a chunk twice, in the service's format and in OpenAI's. The library would emit both. */
function withoutDoubles(data: string): string {
  if (!data.startsWith('{')) return data
  const chunk: Chunk = JSON.parse(data)
  const delta = chunk.choices?.[0]?.delta
  return stringifyJson({
    ...chunk,
    ...(delta?.content ? { response: null } : {}),
    ...(delta?.tool_calls ? { tool_calls: null } : {}),
  })
}

/** `extraInputs` are those that the library has no way to send. */
function adaptBinding(binding: Ai, extraInputs: object): Ai {
  async function run(model: never, inputs: { response_format?: unknown; stream?: boolean }, options: AiOptions) {
    // JSON mode cannot stream. The library takes a whole answer in place of a stream.
    const sent = { ...inputs, ...extraInputs, ...(inputs.response_format ? { stream: false } : {}) }
    const answer: unknown = await binding.run(model, sent as never, options)
    if (!(answer instanceof ReadableStream)) return answer
    return answer
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .pipeThrough(
        new TransformStream({ transform: ({ data }, out) => out.enqueue(`data: ${withoutDoubles(data)}\n\n`) }),
      )
      .pipeThrough(new TextEncoderStream())
  }
  return { run } as unknown as Ai
}

/** The service's own format does not say why an answer ended, so one that used its whole allowance counts as cut off. */
async function* withCutOff(parts: StreamParts, maxTokens: number): StreamParts {
  for await (const part of parts) {
    const isCut =
      part.type === 'finish' &&
      part.finishReason.unified === 'stop' &&
      (part.usage.outputTokens.total ?? 0) >= maxTokens
    yield isCut ? { ...part, finishReason: { unified: 'length', raw: 'length' } } : part
  }
}

export function workersAiProvider(binding: Ai): Provider {
  const sdk = (extraInputs = {}) => createWorkersAI({ binding: adaptBinding(binding, extraInputs) })
  return {
    takesToolImages: false,
    refusesPdfs: true,
    embeddingModel: (id) => sdk().embedding(id as never),
    async stream(id, { maxOutputTokens = DEFAULT_MAX_TOKENS, ...call }) {
      const model = sdk({
        ...(call.seed !== undefined && { seed: call.seed }),
        ...(call.stopSequences && { stop: call.stopSequences }),
        ...call.providerOptions?.['workers-ai'],
      })(id)
      const { stream } = await model.doStream({
        ...call,
        prompt: call.prompt.map(joinUserTexts),
        maxOutputTokens,
      })
      return withCutOff(stream, maxOutputTokens)
    },
  }
}
