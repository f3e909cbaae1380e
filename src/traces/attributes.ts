import { SERVICES } from '../engine/dialogue.ts'
import { providerNameOf } from '../graph/fields.ts'
import type { EndedSpan } from './ended-span.ts'

// The names and attributes of spans, under OpenTelemetry's GenAI conventions where those have a word for something.

export type Attributes = Record<string, string | number | boolean | string[] | undefined>

/** What every span of a run says about it. */
export type RunFacts = { id: string; tenant: string; conversation: string }

type Description = { name: string; attributes: Attributes; content?: [input: string, output: string] }

const PROVIDER_NAMES = new Map([['google', 'gcp.gemini']])

/** A `fail` node's code is an expression, which may have put anything there. */
const errorType = (code: string | undefined) =>
  code === undefined || /^[a-z][\w.-]{0,63}$/i.test(code) ? code : '_OTHER'

function describeModelCall(span: EndedSpan, model: string): Description {
  const provider = providerNameOf(model)
  const id = model.slice(provider.length + 1)
  const { tokens, firstTokenMs, finish, name } = span
  return {
    name: `chat ${id}`,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': PROVIDER_NAMES.get(provider) ?? provider,
      'gen_ai.request.model': id,
      'gen_ai.request.stream': true,
      'gen_ai.response.finish_reasons': finish === undefined ? undefined : [finish],
      'gen_ai.response.time_to_first_chunk': firstTokenMs === undefined ? undefined : firstTokenMs / 1000,
      'gen_ai.usage.input_tokens': tokens?.input_tokens,
      'gen_ai.usage.output_tokens': tokens?.output_tokens,
      'gen_ai.usage.cache_read.input_tokens': tokens?.cached_input_tokens,
      'gen_ai.usage.reasoning.output_tokens': tokens?.reasoning_tokens,
      'rondo.cost': tokens?.cost,
      'rondo.purpose': span.purpose ?? name,
    },
    // The input and output of a model protocol are not messages.
    content: name === SERVICES.model ? ['gen_ai.input.messages', 'gen_ai.output.messages'] : undefined,
  }
}

function describeKind(span: EndedSpan): Description {
  const { name } = span
  const operation = (kind: string, attributes: Attributes) => ({
    name: `${kind} ${name}`,
    attributes: { 'gen_ai.operation.name': kind, ...attributes },
  })
  switch (span.kind) {
    case 'run':
      return operation('invoke_workflow', { 'gen_ai.agent.name': name, 'rondo.workflow.version': span.version })
    case 'agent':
      return operation('invoke_agent', { 'gen_ai.agent.name': name })
    case 'tool':
      return {
        ...operation('execute_tool', { 'gen_ai.tool.name': name, 'gen_ai.tool.call.id': span.toolCallId }),
        content: ['gen_ai.tool.call.arguments', 'gen_ai.tool.call.result'],
      }
    case 'node':
      return {
        name: `node ${name}`,
        attributes: { 'rondo.attempts': span.attempts, 'rondo.handled_error': errorType(span.handled) },
      }
    case 'call':
      if (span.model) return describeModelCall(span, span.model)
      return { name: `call ${name}`, attributes: { 'rondo.protocol': name, 'http.response.status_code': span.status } }
  }
}

/** `mask` is undefined if content is to be left out. */
export function describeSpan(span: EndedSpan, run: RunFacts, mask?: (text: string) => string) {
  const { name, attributes, content: [input, output] = ['rondo.input', 'rondo.output'] } = describeKind(span)
  const shown = (text: string | undefined) => (text === undefined ? undefined : mask?.(text))
  const all: Attributes = {
    ...attributes,
    'gen_ai.conversation.id': run.conversation,
    'rondo.tenant': run.tenant,
    'rondo.run.id': run.id,
    'rondo.path': span.path,
    'rondo.cancelled': span.isCancelled,
    'error.type': errorType(span.error),
    'gen_ai.system_instructions': shown(span.system),
    [input]: shown(span.input),
    [output]: shown(span.output),
  }
  return { name, attributes: all, message: shown(span.message) }
}
