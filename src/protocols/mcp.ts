import { Client, ProtocolError, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client'
import { bytesIn } from '../agent/media.ts'
import { Failure, messageOf } from '../base/failure.ts'
import { isObject, type Json, toText, withBareDigits } from '../base/json.ts'
import { stringifyJson } from '../base/json-text.ts'
import { LIMITS } from '../base/limits.ts'
import { tooLarge } from '../base/size.ts'
import type { ToolOffer } from '../engine/dialogue.ts'
import { afterTheFact, CallFailure } from './call-failure.ts'
import { connectionLost } from './egress.ts'
import type { CallContext } from './handler.ts'
import { errorText, httpError } from './http.ts'
import { AnswerTexts } from './mcp-answers.ts'
import { type LastingFetch, McpSession } from './mcp-session.ts'

export type McpServer = {
  url: string
  headers: Json
  idempotent: boolean
  /** Called just before the request itself leaves. */
  onSend(): void
  /** These two serve to end the session, which happens after the call has ended. */
  lastingFetch: LastingFetch
  waitUntil(work: Promise<unknown>): void
}

const MAX_TOOLS = 500
// The engine enforces each call's timeout, so the MCP client's own is set to the longest that a call may take.
const NO_TIMEOUT = { timeout: LIMITS.callTimeoutMs }

/** Limits the size of a response as it streams, because the MCP client would read all of it into memory. */
function bounded(response: Response, onExcess: (failure: Failure) => void): Response {
  let length = 0
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      length += chunk.length
      if (length <= LIMITS.bodyBytes * 2) return controller.enqueue(chunk)
      onExcess(tooLarge("the MCP server's answer", LIMITS.bodyBytes))
      controller.error(new Error('too large'))
    },
  })
  return response.body ? new Response(response.body.pipeThrough(counter), response) : response
}

/** Reports a request whose stream ended without an answer. The MCP client would wait for that answer for ever. */
function watchStreams(transport: Transport, onUnanswered: () => void) {
  const open = new Set<unknown>()
  const [send, receive] = [transport.send.bind(transport), transport.onmessage]
  transport.onmessage = (message, extra) => {
    if ('id' in message && !('method' in message)) open.delete(message.id)
    receive?.(message, extra)
  }
  transport.send = (message, options) => {
    if (!('id' in message && 'method' in message)) return send(message, options)
    open.add(message.id)
    const onRequestStreamEnd = () => {
      options?.onRequestStreamEnd?.()
      if (open.has(message.id)) onUnanswered()
    }
    return send(message, { ...options, onRequestStreamEnd })
  }
}

const rejectOnAbort = (signal: AbortSignal) =>
  new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))

function headersFor(given: Json, { idempotencyKey }: CallContext): Record<string, string> {
  const entries = Object.entries(isObject(given) ? given : {}).flatMap(([name, value]) =>
    value === null ? [] : [[name.toLowerCase(), [value].flat().map(toText).join(', ')]],
  )
  return { 'idempotency-key': idempotencyKey, ...Object.fromEntries(entries) }
}

/** Opens a new connection for each request, so that nothing is held between calls and a restart loses nothing. */
async function withClient<T>(
  { url, headers, idempotent, onSend, lastingFetch, waitUntil }: McpServer,
  context: CallContext,
  purpose: 'list' | 'call',
  use: (client: Client, signal: AbortSignal, answers: AnswerTexts) => Promise<T>,
): Promise<T> {
  const address = URL.parse(url)
  if (!address) throw new Failure('invalid_url', 'the URL of the MCP server is not valid')
  const sent = headersFor(headers, context)
  const session = new McpSession(address, sent, lastingFetch)
  let isConnected = false
  const answers = new AnswerTexts()
  const stop = new AbortController()
  // The MCP client wraps or swallows errors that `fetch` throws, so the original failure is kept here.
  let cause: Failure | undefined
  let refusal: { response: Response; text: string } | undefined
  const giveUp = (failure: Failure) => {
    cause ??= failure
    stop.abort()
  }
  const fetch = async (target: string | URL, init?: RequestInit) => {
    try {
      const opensSession = !isConnected && typeof init?.body === 'string' && 'id' in JSON.parse(init.body)
      const response = await (opensSession ? session.open(String(target), init) : context.fetch(String(target), init))
      if (init?.method === 'POST') refusal = undefined
      if (response.ok || init?.method !== 'POST')
        return answers.record(bounded(response, (failure) => giveUp(afterTheFact(failure))))
      refusal = { response, text: await errorText(response, context) }
      return new Response(refusal.text || null, response)
    } catch (thrown) {
      // An older server's optional GET stream may fail without harm to the request.
      if (thrown instanceof Failure && init?.method === 'POST') giveUp(thrown)
      throw thrown
    }
  }
  const transport = new StreamableHTTPClientTransport(address, { fetch, requestInit: { headers: sent } })
  const client = new Client({ name: 'rondo', version: '1' }, { versionNegotiation: { mode: 'auto' } })
  const signal = AbortSignal.any([context.signal, stop.signal])
  let mayHaveActed = false
  try {
    signal.throwIfAborted()
    // The MCP client does not heed the signal while it asks for the server's version.
    await Promise.race([client.connect(transport, { signal, ...NO_TIMEOUT }), rejectOnAbort(signal)])
    isConnected = true
    session.holdCancellations(transport)
    onSend()
    mayHaveActed = purpose === 'call'
    watchStreams(transport, () => giveUp(connectionLost(address.host, new Error('its stream ended with no answer'))))
    return await use(client, signal, answers)
  } catch (thrown) {
    const message = `the MCP server at ${address.host} failed: ${context.redact(messageOf(thrown)).slice(0, 500)}`
    const failure =
      cause ??
      (thrown instanceof Failure ? thrown : undefined) ??
      (refusal && httpError(message, refusal.response, refusal.text, idempotent || !mayHaveActed)) ??
      (thrown instanceof ProtocolError ? new Failure('tool_error', message) : undefined) ??
      new CallFailure('network_error', message, { retryable: true }, { progress: 'lost' })
    if (mayHaveActed) throw failure
    // Whatever went wrong while connecting, the tool was not called.
    const circumstances = failure instanceof CallFailure ? failure.circumstances : {}
    throw new CallFailure(failure.error.code, failure.message, failure.error, { ...circumstances, progress: 'unsent' })
  } finally {
    await transport.close().catch(() => undefined)
    waitUntil(session.end(transport))
  }
}

export function listTools(server: McpServer, context: CallContext): Promise<ToolOffer[]> {
  return withClient(server, context, 'list', async (client, signal) => {
    // Without a cursor, the client gathers every page.
    const { tools } = await client.listTools(undefined, { signal, ...NO_TIMEOUT })
    if (tools.length > MAX_TOOLS)
      throw new Failure('limit_exceeded', `the MCP server has more than the limit of ${MAX_TOOLS} tools`)
    return JSON.parse(
      stringifyJson(tools.map(({ name, description, inputSchema }) => ({ name, description, input: inputSchema }))),
    )
  })
}

/** The tool's structured result if it has one, else its text, else its list of content. */
export function callTool(server: McpServer, name: string, input: Json, context: CallContext): Promise<Json> {
  if (!isObject(input)) throw new Failure('invalid_input', 'the input of an MCP tool must be a map')
  return withClient(server, context, 'call', async (client, signal, answers) => {
    const {
      content = [],
      structuredContent,
      isError,
    } = await client.callTool({ name, arguments: withBareDigits(input) }, { signal, ...NO_TIMEOUT })
    const texts = content.flatMap((part) => (part.type === 'text' ? part.text : []))
    if (isError) throw new Failure('tool_error', `${name} failed: ${texts.join('\n') || 'it gave no reason'}`)
    return (
      answers.exactResult() ??
      JSON.parse(stringifyJson(structuredContent ?? (texts.length === content.length ? texts.join('\n') : content)))
    )
  })
}

/** Makes a file of each image, sound and blob in a tool's list of content, and puts its description in its place. */
export async function saveMedia(output: Json, name: string, { saveFile }: CallContext): Promise<Json> {
  if (!Array.isArray(output)) return output
  const items: Json[] = []
  for (const item of output) {
    const media = bytesIn(item)
    const file =
      media &&
      (await saveFile(Buffer.from(media.data, 'base64'), { name, media_type: media.media_type }).catch((thrown) => {
        throw thrown instanceof Failure ? afterTheFact(thrown) : thrown
      }))
    items.push(file ? { type: 'file', ...file } : item)
  }
  return items
}
