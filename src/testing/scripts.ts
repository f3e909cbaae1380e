import { Failure } from '../base/failure.ts'
import { canonical, isObject, type Json, own, withDoubles } from '../base/json.ts'
import { copyAsJson } from '../base/json-text.ts'
import { checkSize } from '../base/size.ts'
import { builtinHandlers } from '../builtins/handlers.ts'
import type { CodeProtocol } from '../define.ts'
import { type ModelReply, type ModelRequest, SERVICES, type StoreRequest } from '../engine/dialogue.ts'
import type { Machine } from '../engine/machine.ts'
import type { CallCommand, CallResult } from '../engine/messages.ts'
import { type FlatMessage, flatten } from '../engine/parts.ts'
import { enforce } from '../graph/schema.ts'
import { sha256 } from '../platform/hash.ts'
import { parseContentType } from '../platform/media-type.ts'
import { afterTheFact, type CallFailure, unexpected } from '../protocols/call-failure.ts'
import type { CallContext } from '../protocols/handler.ts'

export interface ScriptContext extends CallContext {
  /** Lets a duration, such as `90s`, pass on the virtual clock. */
  sleep(duration: string): Promise<void>
}

// Declared as a method, whose parameters TypeScript checks loosely, so that a script may declare any input type.
export type ProtocolScript = { script(input: unknown, context: ScriptContext): unknown }['script']

/** What a model is asked. `options` are the merged `model_options`, of which two are also members of their own. */
type ScriptedRequest = Omit<ModelRequest, 'messages'> & {
  messages: FlatMessage[]
  temperature?: number
  maxTokens?: number
}

const toScripted = ({ messages, ...request }: ModelRequest): ScriptedRequest => ({
  ...request,
  messages: messages.map(flatten),
  temperature: request.options?.temperature,
  maxTokens: request.options?.max_tokens,
})

export type ModelLine = string | { text?: string; tool_calls?: { name: string; input?: Json }[] }
export type ModelScript = ModelLine[] | ((request: ScriptedRequest) => ModelLine | Promise<ModelLine>)

export interface Scripts {
  protocols: Record<string, ProtocolScript | CodeProtocol>
  model?: ModelScript
  memories?: string[]
  secrets?: Record<string, string>
  env?: Record<string, unknown>
  fetch?: CallContext['fetch']
}

/** Thrown when the test lacks a script. It ends the test, since a workflow might handle a failed call and hide it. */
export class MissingScript extends Error {}

type Timing = Pick<ScriptContext, 'signal' | 'sleep'>

/** Answers the calls of a test's runs from scripts, with the checks that real calls get. */
export function scriptedCaller(scripts: Scripts) {
  let replies = 0

  async function reply({ input, model = '', source }: CallCommand): Promise<ModelReply> {
    const number = ++replies
    const script = scripts.model ?? []
    const line = Array.isArray(script) ? script[number - 1] : await script(toScripted(input as ModelRequest))
    if (line === undefined)
      throw new MissingScript(
        `the node "${source.path}" asked the model for reply number ${number}. Add it to \`model\``,
      )
    const { text = '', tool_calls: wanted = [] } = typeof line === 'string' ? { text: line } : line
    const tool_calls = wanted.map(({ name, input = {} }, index) => ({
      type: 'tool_call' as const,
      id: `call_${number}_${index + 1}`,
      name,
      input,
    }))
    return {
      parts: [{ type: 'text', text }, ...tool_calls],
      finish: tool_calls.length > 0 ? 'tool-calls' : 'stop',
      model,
    }
  }

  const contextFor = (m: Machine, call: CallCommand, input: Json, timing: Timing): ScriptContext => ({
    ...timing,
    env: (scripts.env ?? {}) as CallContext['env'],
    // Nothing here reads a file back, so only its description is made.
    async saveFile(bytes, { name = 'file', media_type } = {}) {
      let size = 0
      for await (const chunk of bytes instanceof Uint8Array ? [bytes] : bytes) size += chunk.length
      const id = `file_${sha256(`${call.call}/${name}/${size}`).slice(0, 32)}`
      return { id, name, media_type: parseContentType(media_type).mediaType, size }
    },
    tenant: 'test',
    run: { ...m.header.identity },
    idempotencyKey: sha256(`${call.key}\n${canonical(input)}`).slice(0, 32),
    exactInput: () => structuredClone(input),
    memories: structuredClone(call.memories ?? []),
    stream() {},
    redact: (text) => text,
    secret(name) {
      const secret = own(scripts.secrets, name)
      if (secret === undefined)
        throw new MissingScript(`"${call.protocol}" read the secret ${name}. Add it to \`secrets\``)
      return secret
    },
    async fetch(url, init) {
      if (!scripts.fetch) throw new MissingScript(`"${call.protocol}" fetched ${url}. Give a \`fetch\` that answers it`)
      return scripts.fetch(url, init)
    },
  })

  async function scriptFor(m: Machine, { protocol, source }: CallCommand): Promise<ProtocolScript> {
    const script = own(scripts.protocols, protocol)
    if (typeof script === 'function') return script
    const implementation = m.plan.protocols.get(protocol)?.implementation
    const load = script?.load ?? (implementation?.type === 'code' && own(builtinHandlers, implementation.handler))
    if (load) return (await load()).default as ProtocolScript
    throw new MissingScript(`the node "${source.path}" called "${protocol}". Add a script for it to \`protocols\``)
  }

  async function outputOf(m: Machine, call: CallCommand, timing: Timing): Promise<Json> {
    const { protocol: name } = call
    if (name === SERVICES.model) return reply(call)
    if (name === SERVICES.recall)
      return (scripts.memories ?? []).map((text) => ({ text, created_at: new Date(0).toISOString() }))
    if (name === SERVICES.store) return (call.input as StoreRequest).text.trim() !== ''
    const manifest = m.plan.protocols.get(name)
    const input = manifest?.input ? manifest.input.withDefaults(call.input) : call.input
    enforce(manifest?.input, input, ['input'], 'invalid_input', `the input of protocol "${name}" does not fit`)
    const result = await (await scriptFor(m, call))(withDoubles(input), contextFor(m, call, input, timing))
    const output: Json = copyAsJson(result)
    try {
      checkSize(output, `the output of protocol "${name}"`)
      enforce(manifest?.output, output, ['output'], 'invalid_output', `the output of protocol "${name}" does not fit`)
    } catch (thrown) {
      throw thrown instanceof Failure ? afterTheFact(thrown) : thrown
    }
    return output
  }

  return async (m: Machine, call: CallCommand, timing: Timing): Promise<CallResult> => {
    try {
      return { output: await outputOf(m, call, timing) }
    } catch (thrown) {
      if (thrown instanceof MissingScript) throw thrown
      // Not `instanceof Failure`, since a protocol may import its `Failure` from another of the package's bundles.
      if (thrown instanceof Error && 'error' in thrown && isObject(thrown.error) && 'retryable' in thrown.error) {
        const { error, circumstances } = thrown as unknown as CallFailure
        return { ...circumstances, error }
      }
      const { error, circumstances } = unexpected(call.protocol, thrown)
      return { ...circumstances, error }
    }
  }
}
