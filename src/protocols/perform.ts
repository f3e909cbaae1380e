import { Failure, messageOf, runError } from '../base/failure.ts'
import { canonical, type Json, type JsonObject, own, toText, withDoubles } from '../base/json.ts'
import { copyAsJson } from '../base/json-text.ts'
import { checkSize } from '../base/size.ts'
import type { Spend } from '../engine/dialogue.ts'
import type { CallCommand, CallResult } from '../engine/messages.ts'
import type { Identity } from '../engine/records.ts'
import { type Implementation, type Manifest, NEEDS_MCP } from '../graph/manifest.ts'
import { enforce } from '../graph/schema.ts'
import { evaluate, type Scope } from '../graph/template.ts'
import type { Memories } from '../memory/memories.ts'
import type { Generation } from '../models/generate.ts'
import type { Env } from '../platform/env.ts'
import { sha256 } from '../platform/hash.ts'
import { settingsOf } from '../platform/settings.ts'
import { afterTheFact, CallFailure, stackOf, unexpected } from './call-failure.ts'
import { guardedFetch, tracedHeaders } from './egress.ts'
import { type FileStore, withoutSecrets } from './files.ts'
import type { CallContext, HandlerLoader } from './handler.ts'
import { sendHttp } from './http.ts'
import { viaModel } from './model.ts'
import { Secrets } from './secrets.ts'
import { viaService } from './services.ts'

export type McpClientLoader = () => Promise<typeof import('./mcp.ts')>

/** The bindings, handlers and storage that a call may use. */
export interface CallDependencies {
  env: Env
  tenant: string
  handlers: Record<string, HandlerLoader>
  mcpClient?: McpClientLoader
  /** The memories of the calling conversation. */
  memories: Memories
  files: FileStore
  waitUntil(work: Promise<unknown>): void
}

export interface CallRequest extends Pick<CallCommand, 'model' | 'memories' | 'mcp' | 'savesMedia'> {
  manifest: Manifest
  input: Json
  /** Identifies the node visit that makes the call. The idempotency key is a hash of this and the input. */
  key: string
  /** The value of `run` in expressions. */
  run: JsonObject
  /** Names the call's span, if traces are on. */
  traceparent?: string
  signal: AbortSignal
  stream(text: string): void
  streamReasoning(text: string): void
  /** Called just before the call leaves. Throws if it is no longer wanted. */
  onSend(): void
}

const MAX_MESSAGE_LENGTH = 2_000

async function viaHttp(
  http: Extract<Implementation, { type: 'http' }>,
  idempotent: boolean,
  scope: Scope,
  context: CallContext,
  secrets: Secrets,
): Promise<Json> {
  const [url, headers, query, body] = [http.url, http.headers, http.query, http.body].map(
    (part) => part && evaluate(part, scope),
  )
  const response = await sendHttp(
    { url: toText(url ?? ''), method: http.method, headers, query, body, idempotent },
    context,
    http.result !== undefined,
  )
  const { result } = http
  // The response is redacted first: the expression could transform an echoed secret so that it is no longer found.
  return result ? afterEffect(() => evaluate(result, { ...scope, response: secrets.redact(response) })) : response.body
}

async function viaCode(
  name: string,
  protocol: string,
  input: Json,
  context: CallContext,
  { handlers }: CallDependencies,
  onSend: () => void,
): Promise<Json> {
  const load = own(handlers, name)
  if (!load)
    throw new Failure(
      'protocol_unavailable',
      `this Worker has no code protocol "${name}" any more. Deploy one that has`,
    )
  const { default: handler } = await load()
  onSend()
  const output = await (async () => handler(input as never, context))().catch((thrown) => {
    throw thrown instanceof Failure ? thrown : unexpected(protocol, thrown)
  })
  // Copied through JSON, so that the handler cannot change the stored value and it holds no undefined or dates.
  return afterEffect(() => copyAsJson<Json>(output))
}

async function viaMcp(
  mcp: Extract<Implementation, { type: 'mcp' }>,
  { mcp: use, manifest, onSend, savesMedia }: CallRequest,
  scope: Scope,
  context: CallContext,
  { env, waitUntil, mcpClient }: CallDependencies,
): Promise<Json> {
  if (!mcpClient) throw new Failure('protocol_unavailable', NEEDS_MCP)
  const { callTool, listTools, saveMedia } = await mcpClient()
  const server = {
    url: toText(evaluate(mcp.url, scope)),
    headers: evaluate(mcp.headers, scope),
    idempotent: manifest.idempotent,
    onSend,
    lastingFetch: (url: string, init: RequestInit) => guardedFetch(url, init, settingsOf(env).allowedHosts),
    waitUntil,
  }
  if (use && 'list' in use) return listTools(server, context)
  const tool = use?.tool ?? mcp.tool
  if (tool === undefined)
    throw new Failure('protocol_unavailable', 'this protocol is a whole MCP server, which only an agent can use')
  const output = await callTool(server, tool, scope.input ?? null, context)
  return savesMedia ? saveMedia(output, tool, context) : output
}

/** What a call reports besides its output: the tokens that it used, and any warning. */
type Notes = { spend?: Spend; warning?: string }

function invoke(
  request: CallRequest,
  scope: Scope,
  context: CallContext,
  secrets: Secrets,
  dependencies: CallDependencies,
  notes: Notes,
): Promise<Json> {
  const { manifest, model, signal, run } = request
  const { implementation } = manifest
  const { env, tenant, memories: local, waitUntil } = dependencies
  const input = scope.input ?? null
  const onWarning = (warning: string) => Object.assign(notes, { warning })
  const generation: Generation = {
    env,
    tenant,
    model,
    signal,
    traceparent: request.traceparent,
    stream: ({ type, text }) => (type === 'text' ? context.stream(text) : request.streamReasoning(text)),
    onWarning,
    waitUntil,
    onSpend: (spend) => Object.assign(notes, { spend }),
  }
  // These two have work to do before they can leave: loading the code, or connecting.
  if (implementation.type !== 'code' && implementation.type !== 'mcp') request.onSend()
  switch (implementation.type) {
    case 'http':
      return viaHttp(implementation, manifest.idempotent, scope, context, secrets)
    case 'code':
      return viaCode(implementation.handler, manifest.name, withDoubles(input), context, dependencies, request.onSend)
    case 'mcp':
      return viaMcp(implementation, request, scope, context, dependencies)
    case 'model':
      return viaModel(implementation, manifest.output, scope, generation)
    case 'service': {
      const [conversation, user] = [String(run.conversation_id), typeof run.user_id === 'string' ? run.user_id : null]
      return viaService(manifest.name, input, request.key, generation, dependencies.files, {
        env,
        tenant,
        conversation,
        user,
        local,
        signal,
        onDegraded: onWarning,
      })
    }
  }
}

/**
 * Runs a step that follows a successful call. A failure in it is marked to say that the call may have had its effect.
 */
function afterEffect<T>(act: () => T): T {
  try {
    return act()
  } catch (thrown) {
    throw afterTheFact(
      thrown instanceof Failure
        ? thrown
        : new Failure('invalid_output', `the output is not JSON: ${messageOf(thrown)}`),
    )
  }
}

/** Makes one call, checking its input and output. Never throws, and gives back no secret. */
export async function perform(request: CallRequest, dependencies: CallDependencies): Promise<CallResult> {
  const { manifest, signal } = request
  const { name } = manifest
  // A manifest's schemas describe a tool call, so they do not apply when listing an MCP server's tools.
  const schemas: Pick<Manifest, 'input' | 'output'> = request.mcp && 'list' in request.mcp ? {} : manifest
  const settings = settingsOf(dependencies.env)
  const notes: Notes = {}
  const secrets = new Secrets(own(settings.secrets, dependencies.tenant))
  const text = secrets.filter(request.stream)
  try {
    const input = schemas.input ? schemas.input.withDefaults(request.input) : request.input
    enforce(schemas.input, input, ['input'], 'invalid_input', `the input of protocol "${name}" does not fit`)
    const context: CallContext = {
      env: dependencies.env,
      tenant: dependencies.tenant,
      run: { ...request.run } as Identity,
      signal,
      // Hashed only when read: model calls have long inputs and never use the key.
      get idempotencyKey() {
        return sha256(`${request.key}\n${canonical(input)}`).slice(0, 32)
      },
      exactInput: () => structuredClone(input),
      memories: request.memories ? structuredClone(request.memories) : [],
      stream: (chunk) => text.write(String(chunk)),
      secret: (secret) => secrets.read(secret),
      redact: (raw) => secrets.redact(raw),
      saveFile: async (bytes, { name = '', media_type } = {}) => {
        // A call that was abandoned may outlive its conversation, or the erasure of its user.
        signal.throwIfAborted()
        const label = { name: secrets.redact(name), media_type }
        return dependencies.files.save(withoutSecrets(bytes, secrets), label, context.run.user_id ?? undefined)
      },
      fetch: (url, init = {}) => {
        const either = init.signal ? AbortSignal.any([signal, init.signal]) : signal
        const headers = tracedHeaders(init, request.traceparent)
        return guardedFetch(url, { ...init, headers, signal: either }, settings.allowedHosts)
      },
    }
    const scope = {
      input,
      run: request.run,
      memory: request.memories ?? [],
      secrets: Object.fromEntries([...manifest.secrets].map((key) => [key, secrets.read(key)])),
    }
    const raw = await invoke(request, scope, context, secrets, dependencies, notes)
    text.flush()
    return afterEffect(() => {
      checkSize(raw, `the output of protocol "${name}"`)
      const output = secrets.redact(raw)
      enforce(schemas.output, output, ['output'], 'invalid_output', `the output of protocol "${name}" does not fit`)
      return { output, ...notes }
    })
  } catch (thrown) {
    const error =
      thrown instanceof Failure
        ? thrown.error
        : runError('protocol_error', `protocol "${name}" threw: ${messageOf(thrown)}`)
    const { stack, ...circumstances } =
      thrown instanceof CallFailure ? thrown.circumstances : { stack: thrown instanceof Failure ? '' : stackOf(thrown) }
    return {
      ...notes,
      ...circumstances,
      ...(stack && { stack: shortenStack(secrets.redactMessage(stack)) }),
      error: {
        ...error,
        message: secrets.redactMessage(error.message).slice(0, MAX_MESSAGE_LENGTH),
        details: secrets.redact(storable(error.details)),
      },
    }
  }
}

/** A stack begins with the error's message, which may be long, so the frames are kept from its end. */
const shortenStack = (stack: string) =>
  stack.length <= 2 * MAX_MESSAGE_LENGTH
    ? stack
    : `${stack.slice(0, 200)}…${stack.slice(-MAX_MESSAGE_LENGTH)}`.toWellFormed()

/** A failure's details, or null if a handler gave some that are too large or are not JSON. */
function storable(details: Json): Json {
  try {
    checkSize(details, 'the details')
    return details
  } catch {
    return null
  }
}
