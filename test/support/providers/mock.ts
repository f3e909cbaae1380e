import { randomBytes } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import { z } from 'zod'
import type { Untyped } from '../client.ts'
import { type Call, type Reply, reply, startService } from '../service.ts'

/** `input` includes `cached` and `cacheWrite`, and `output` includes `reasoning`. Each format reports them its own way. */
export type Usage = { input: number; cached: number; cacheWrite: number; output: number; reasoning: number }

/** One reply of the model, in no provider's format. */
export type Line = {
  reasoning?: string
  text?: string
  calls?: { name: string; input: object }[]
  /** The model ran out of output tokens. */
  cutOff?: boolean
  usage?: Usage
  /** After the content, the stream ends early, loses its connection, or carries an error. */
  breaks?: 'end' | 'connection' | 'error'
  /** An error in place of a reply. */
  fails?: 'rateLimit' | 'badKey' | 'outage'
}
export type Answer = Line & Required<Pick<Line, 'text' | 'calls' | 'usage'>>

/** Issues opaque tokens, such as signatures, and remembers what each was issued for. */
export type Signer = { sign(facts?: object): string; verify(token: string): Untyped }

/** What a request asks for, under the names of `model_options`. */
export type Options = Partial<
  Record<'temperature' | 'top_p' | 'max_tokens' | 'stop' | 'seed' | 'reasoning' | 'schema', unknown>
>

/** A wire format. */
export type Format = {
  path: RegExp
  keyOf?(call: Call): unknown
  /** Calls `refuse` for a request that the real service refuses. */
  check(call: Call, signer: Signer): void
  /** What the model reads, in the order in which the provider caches it. */
  prompt(body: Untyped): unknown[]
  options(body: Untyped): Options
  /** Whether the output allowance counts toward the context window. */
  reservesOutput?: boolean
  /** The frames of a stream, or a whole reply to a request that asks for no stream. */
  respond(answer: Answer, call: Call, signer: Signer): { content: string[]; end: string[]; error: string[] } | Reply
  errors: {
    invalid(message: string, status: number): Reply
    overflow(tokens: number, window: number): Reply
    /** Asks for a wait of one second, if the service has a way to. */
    rateLimit(): Reply
    /** Quotes the whole key, as some services and gateways do. */
    badKey(key: unknown): Reply
    outage(): Reply
  }
}

export type Mock = Awaited<ReturnType<typeof startMock>>

const USAGE: Usage = { input: 10, cached: 0, cacheWrite: 0, output: 5, reasoning: 0 }

/**
 * A loopback server that checks each request as the format's real service does, and then answers from a script. It also
 * refuses what the service takes but Rondo has no reason to send, such as a request for no stream.
 */
export async function startMock(format: Format) {
  const signed = new Map<string, object>()
  const signer: Signer = {
    sign(facts = {}) {
      const token = randomBytes(24).toString('base64')
      signed.set(token, facts)
      return token
    },
    verify: (token) => signed.get(token),
  }
  const service = await startService({ '*': handle })
  const mock = {
    format,
    url: service.url,
    key: `secret-${randomId(24)}`,
    /** The context window in tokens, of four characters each. */
    window: Number.POSITIVE_INFINITY,
    /** The replies to the next requests. When they run out, the model says "OK". */
    script: [] as Line[],
    refusals: [] as string[],
    requests: (): Untyped[] => service.calls.map(({ body }) => body),
    signatures: () => [...signed.keys()],
    reset() {
      mock.script = []
      mock.window = Number.POSITIVE_INFINITY
      mock.refusals.length = service.calls.length = 0
      signed.clear()
    },
    stop: service.stop,
  }

  function handle(call: Call, res: ServerResponse) {
    const key = format.keyOf?.(call)
    if (format.keyOf && key !== mock.key) {
      mock.refusals.push(`Wrong key: ${key}`)
      return format.errors.badKey(key)
    }
    try {
      if (!format.path.test(call.path)) refuse(`Invalid URL (${call.method} ${call.path})`, 404)
      format.check(call, signer)
    } catch (error) {
      mock.refusals.push(error.message)
      return format.errors.invalid(error.message, error.status)
    }
    const reserved = format.reservesOutput ? Number(format.options(call.body).max_tokens ?? 0) : 0
    const tokens = Math.ceil(JSON.stringify(format.prompt(call.body)).length / 4) + reserved
    if (tokens > mock.window) return format.errors.overflow(tokens, mock.window)

    const line = mock.script.shift() ?? { text: 'OK' }
    if (line.fails) return format.errors[line.fails](key)
    const response = format.respond({ text: '', calls: [], usage: USAGE, ...line }, call, signer)
    if ('status' in response) return response
    res.writeHead(200, { 'content-type': 'text/event-stream' })
    for (const frame of response.content) res.write(frame)
    if (line.breaks === 'connection') res.write('\n', () => res.destroy())
    else res.end(line.breaks === 'end' ? '' : (line.breaks ? response.error : response.end).join(''))
  }

  return mock
}

export function refuse(message: string, status = 400): never {
  throw Object.assign(new Error(message), { status })
}

/** Refuses a value that does not fit. `unknown` words the refusal of a member that the service does not know. */
export function checkShape(shape: z.ZodType, value: unknown, unknown: (name: string, path: string) => string) {
  const issue = shape.safeParse(value).error?.issues[0]
  if (!issue) return
  const path = issue.path.join('.')
  refuse(issue.code === 'unrecognized_keys' ? unknown(issue.keys[0], path) : `${path}: ${issue.message}`)
}

/** Members that the service knows, and whose values the mock does not check. */
export const known = (names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [name, z.unknown().optional()]))

/** A JSON Schema and every schema within it. */
export function subschemas(schema: Untyped): Untyped[] {
  if (typeof schema !== 'object' || schema === null) return []
  const { properties = {}, $defs = {}, items, anyOf = [], oneOf = [], allOf = [] } = schema
  const inner = [...Object.values(properties), ...Object.values($defs), items, ...anyOf, ...oneOf, ...allOf]
  return [schema, ...inner.flatMap(subschemas)]
}

export const randomId = (length: number) => randomBytes(length).toString('hex').slice(0, length)

/** Text as a model streams it. Five characters split `<think>` and `</think>`. */
export const pieces = (text = ''): string[] => text.match(/.{1,5}/gsu) ?? []

export const dataFrame = (data: object) => `data: ${JSON.stringify(data)}\n\n`
export const eventFrame = (data: Untyped) => `event: ${data.type}\n${dataFrame(data)}`
export const streamOf = (frames: string[]) => reply(200, frames.join(''), { 'content-type': 'text/event-stream' })
