import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { type Untyped, until } from './client.ts'

export type Call = {
  method: string
  path: string
  query: Record<string, string>
  headers: IncomingHttpHeaders
  raw: string
  /** Undefined unless `raw` is JSON. */
  body: Untyped
  /** Turns true if the connection closes before the answer is complete. */
  aborted: boolean
}

/** Returns JSON for a 200, or a `reply`, or nothing if it takes care of `res` itself. */
export type Handler = (call: Call, res: ServerResponse) => unknown
export type Service = Awaited<ReturnType<typeof startService>>

const replyTag = Symbol('reply')
export type Reply = { [replyTag]: true; status: number; body: string | undefined; headers: Record<string, string> }

/** A string is sent as plain text, anything else as JSON. */
export function reply(status: number, body?: unknown, headers: Record<string, string> = {}): Reply {
  const isText = typeof body === 'string'
  return {
    [replyTag]: true,
    status,
    body: isText ? body : JSON.stringify(body),
    headers: { ...(body !== undefined && { 'content-type': isText ? 'text/plain' : 'application/json' }), ...headers },
  }
}

function isReply(value: unknown): value is Reply {
  return typeof value === 'object' && value !== null && replyTag in value
}

const echo: Handler = (call) => call.body ?? {}

/** A loopback server that stands for the outside world and records what reaches it. `*` is any other path. */
export async function startService(routes: Record<string, Handler> = {}) {
  const handlers = new Map(Object.entries(routes))
  const calls: Call[] = []
  const open = new Set<Call>()
  const peaks = new Map<string | undefined, number>()

  function record(call: Call, res: ServerResponse) {
    calls.push(call)
    open.add(call)
    const openAtPath = [...open].filter(({ path }) => path === call.path).length
    peaks.set(call.path, Math.max(peak(call.path), openAtPath))
    peaks.set(undefined, Math.max(peak(), open.size))
    res.on('close', () => {
      open.delete(call)
      call.aborted = !res.writableFinished
    })
  }

  /** The most requests that have been open at once. */
  function peak(path?: string) {
    return peaks.get(path) ?? 0
  }

  /** Keeps requests to a path open. Once released, they and later ones get `value`, else the path's usual answer. */
  function hold(path: string) {
    const usual = handlers.get(path) ?? echo
    const released = Promise.withResolvers<unknown>()
    const held: Call[] = []
    handlers.set(path, async (call, res) => {
      held.push(call)
      const value = await released.promise
      return value === undefined ? usual(call, res) : value
    })
    return {
      arrived: (count = 1) => until(() => held.length >= count && held),
      release: (value?: unknown) => released.resolve(value),
    }
  }

  const server = createServer(async (req, res) => {
    try {
      const call = await readCall(req)
      record(call, res)
      const value = await (handlers.get(call.path) ?? handlers.get('*') ?? echo)(call, res)
      if (value !== undefined) send(res, value)
    } catch (error) {
      send(res, reply(500, { error: String(error) }))
    }
  })
  // Closing an idle connection just as the Worker reuses it would look like a lost call.
  server.keepAliveTimeout = 0
  await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    callsTo: (path: string) => calls.filter((call) => call.path === path),
    on: (path: string, handler: Handler) => void handlers.set(path, handler),
    peak,
    hold,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve))
      server.closeAllConnections()
      await closed
    },
  }
}

async function readCall(req: IncomingMessage): Promise<Call> {
  const { pathname: path, searchParams } = new URL(req.url ?? '/', 'http://127.0.0.1')
  const raw = await text(req)
  const { method = 'GET', headers } = req
  return { method, path, query: Object.fromEntries(searchParams), headers, raw, body: parseJson(raw), aborted: false }
}

function parseJson(raw: string): unknown {
  try {
    return JSON.parse(raw)
  } catch {
    return undefined
  }
}

function send(res: ServerResponse, value: unknown) {
  if (res.headersSent) return void res.end()
  const { status, body, headers } = isReply(value)
    ? value
    : reply(200, JSON.stringify(value), { 'content-type': 'application/json' })
  res.statusCode = status
  res.setHeaders(new Map(Object.entries(headers))).end(body)
}
