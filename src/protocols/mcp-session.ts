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
  readonly #ids: Promise<string | null>[] = []

  constructor(address: URL, headers: Record<string, string>, fetch: LastingFetch) {
    this.#address = address
    this.#headers = headers
    this.#fetch = fetch
  }

  /**
   * Sends a request of the handshake. It outlasts an abort of the call, since only its answer names the session to end.
   * A refusal may name one too: some versions of the Python SDK open a session for the `server/discover` they refuse.
   */
  open(url: string, init: RequestInit): Promise<Response> {
    init.signal?.throwIfAborted()
    const answer = this.#fetch(url, { ...init, signal: this.#opening.signal })
    this.#ids.push(answer.then(({ headers }) => headers.get('mcp-session-id')).catch(() => null))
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
  async end({ sessionId: used, protocolVersion }: StreamableHTTPClientTransport): Promise<void> {
    const ids = await attempt(() => Promise.all(this.#ids), this.#opening)
    const transportFor = (sessionId: string | undefined, signal: AbortSignal) =>
      new StreamableHTTPClientTransport(this.#address, {
        sessionId,
        protocolVersion,
        requestInit: { headers: this.#headers },
        fetch: async (url, init) => new Response(null, await this.#fetch(String(url), { ...init, signal })),
      })
    for (const message of this.#cancellations) await attempt((signal) => transportFor(used, signal).send(message))
    for (const id of new Set(ids?.reverse()))
      if (id) await attempt((signal) => transportFor(id, signal).terminateSession())
  }
}
