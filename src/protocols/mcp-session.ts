import { type JSONRPCMessage, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client'

/** `fetch`, confined to `ALLOWED_HOSTS`, that goes on working after the call has been aborted. */
export type LastingFetch = (url: string, init: RequestInit) => Promise<Response>

const STEP_TIMEOUT_MS = 5_000

/** Gives undefined if the step fails or takes too long. Either way, its requests are closed afterwards. */
async function attempt<T>(step: (signal: AbortSignal) => Promise<T>, controller = new AbortController()) {
  const timer = setTimeout(() => controller.abort(), STEP_TIMEOUT_MS)
  const value = await step(controller.signal).catch(() => undefined)
  clearTimeout(timer)
  controller.abort()
  return value
}

/**
 * What a call owes a server on a 2025 version of MCP: notice that a request is cancelled, and the end of its session.
 * The MCP client would send both over the call's own connection, which is aborted just when they are needed. From
 * version 2026-07-28 nothing is owed: there are no sessions, and closing a request cancels it.
 */
export class McpSession {
  readonly #address: URL
  readonly #headers: Record<string, string>
  readonly #fetch: LastingFetch
  readonly #opening = new AbortController()
  readonly #cancellations: JSONRPCMessage[] = []
  #id: Promise<string | undefined> | undefined

  constructor(address: URL, headers: Record<string, string>, fetch: LastingFetch) {
    this.#address = address
    this.#headers = headers
    this.#fetch = fetch
  }

  /** Sends `initialize`. It outlasts an abort of the call, since only its answer names the session to end. */
  open(url: string, init: RequestInit): Promise<Response> {
    init.signal?.throwIfAborted()
    const answer = this.#fetch(url, { ...init, signal: this.#opening.signal })
    this.#id = answer.then(
      ({ ok, headers }) => (ok && headers.get('mcp-session-id')) || undefined,
      () => undefined,
    )
    return answer
  }

  /** Keeps the MCP client's `notifications/cancelled` for `end` to send. */
  holdCancellations(transport: Transport): void {
    const send = transport.send.bind(transport)
    transport.send = async (message, options) => {
      if ('method' in message && message.method === 'notifications/cancelled') this.#cancellations.push(message)
      else await send(message, options)
    }
  }

  /** Sends what is owed, once and in order. Never throws, and reads no answer. */
  async end(protocolVersion: string | undefined): Promise<void> {
    const id = this.#id
    if (!id) return
    const sessionId = await attempt(() => id, this.#opening)
    const transportUntil = (signal: AbortSignal) =>
      new StreamableHTTPClientTransport(this.#address, {
        sessionId,
        protocolVersion,
        requestInit: { headers: this.#headers },
        fetch: async (url, init) => new Response(null, await this.#fetch(String(url), { ...init, signal })),
      })
    for (const message of this.#cancellations) await attempt((signal) => transportUntil(signal).send(message))
    if (sessionId) await attempt((signal) => transportUntil(signal).terminateSession())
  }
}
