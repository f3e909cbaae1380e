import { parseJson, stringifyJson } from '../base/json-text.ts'

// A run with its input, state and output can be 36 MiB of JSON, and an isolate has 128 MB. These functions move such a
// value a piece at a time, so that its whole text never exists. The value must not change while they do.

const PIECE_LENGTH = 256_000
const encoder = new TextEncoder()

type Members = Record<string, unknown>
type Part = { few: object } | { key: string; large: unknown }

/** Roughly the length of the value's JSON. Stops counting once past `max`. */
function estimateLength(value: unknown, max: number): number {
  if (typeof value === 'string') return value.length + 3
  if (typeof value === 'bigint') return String(value).length + 1
  let length = 4
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && length <= max; index++)
      length += estimateLength(value[index], max - length)
  } else if (typeof value === 'object') {
    for (const key in value) {
      length += key.length + estimateLength((value as Members)[key], max - length)
      if (length > max) break
    }
  }
  return length
}

export const isLarge = (value: unknown): boolean => estimateLength(value, PIECE_LENGTH) > PIECE_LENGTH
const splits = (value: unknown): value is object => typeof value === 'object' && isLarge(value)

/** The members in order: small ones together in a list or map of their own, and large ones alone. */
function* partsOf(whole: object): Generator<Part> {
  let [few, length]: [[string, unknown][], number] = [[], 0]
  function* flush() {
    if (few.length > 0) yield { few: Array.isArray(whole) ? few.map(([, member]) => member) : Object.fromEntries(few) }
    ;[few, length] = [[], 0]
  }
  for (const key of Array.isArray(whole) ? whole.keys() : Object.keys(whole)) {
    const member = (whole as Members)[key]
    const weight = estimateLength(member, PIECE_LENGTH)
    if (length + weight > PIECE_LENGTH) yield* flush()
    if (weight > PIECE_LENGTH) yield { key: String(key), large: member }
    else {
      few.push([String(key), member])
      length += weight
    }
  }
  yield* flush()
}

/** Joined, the pieces are the value's JSON. None is empty. */
export function* jsonPieces(value: unknown): Generator<string, undefined> {
  if (!splits(value)) return void (yield stringifyJson(value))
  const isList = Array.isArray(value)
  let comma = ''
  yield isList ? '[' : '{'
  for (const part of partsOf(value)) {
    if ('few' in part) {
      const text = stringifyJson(part.few).slice(1, -1)
      if (!text) continue
      yield comma + text
    } else {
      if (comma || !isList) yield isList ? comma : `${comma}${stringifyJson(part.key)}:`
      yield* jsonPieces(part.large)
    }
    comma = ','
  }
  yield isList ? ']' : '}'
}

/** A stream that takes its pieces only as they are read. */
export function streamOf(
  pieces: Iterator<string | Uint8Array> | AsyncIterator<string | Uint8Array>,
): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      for (;;) {
        const { done, value } = await pieces.next()
        if (done) return controller.close()
        if (value.length > 0) return controller.enqueue(typeof value === 'string' ? encoder.encode(value) : value)
      }
    },
    cancel: async () => void (await pieces.return?.()),
  })
}

/** Lines: `=` a whole value, `@` an earlier one, or `[` or `{`, then `+` members or `:` a key and its value, then `.`. */
function* linesOf(value: unknown, sent: Map<object, number>): Generator<string, undefined> {
  if (!splits(value)) yield `=${stringifyJson(value)}\n`
  else if (sent.has(value)) yield `@${sent.get(value)}\n`
  else {
    sent.set(value, sent.size)
    yield Array.isArray(value) ? '[\n' : '{\n'
    for (const part of partsOf(value)) {
      yield 'few' in part ? `+${stringifyJson(part.few)}\n` : `:${stringifyJson(part.key)}\n`
      if ('large' in part) yield* linesOf(part.large, sent)
    }
    yield '.\n'
  }
}

async function* readLines(stream: ReadableStream<Uint8Array>): AsyncGenerator<string, never> {
  const decoder = new TextDecoder()
  let begun = ''
  for await (const chunk of stream) {
    const [first, ...others] = decoder.decode(chunk, { stream: true }).split('\n')
    const lines = [begun + first, ...others]
    begun = lines.pop() ?? ''
    yield* lines
  }
  throw new Error('a large answer was cut short')
}

/** For `receiveLarge`. A large part that appears twice, as a run's state does in its output, is sent and rebuilt once. */
export const sendLarge = (value: unknown): ReadableStream<Uint8Array> => streamOf(linesOf(value, new Map()))

export async function receiveLarge(stream: ReadableStream<Uint8Array>): Promise<unknown> {
  const lines = readLines(stream)
  const received: object[] = []
  const next = async () => (await lines.next()).value
  async function read(): Promise<unknown> {
    const head = await next()
    if (head[0] === '=') return parseJson(head.slice(1))
    if (head[0] === '@') return received[Number(head.slice(1))]
    const whole: unknown[] | Members = head === '[' ? [] : {}
    received.push(whole)
    for (let line = await next(); line !== '.'; line = await next()) {
      const parsed = parseJson<string | object>(line.slice(1))
      const members: [string, unknown][] = line[0] === '+' ? Object.entries(parsed) : [[String(parsed), await read()]]
      for (const [key, value] of members) {
        if (Array.isArray(whole)) whole.push(value)
        // Plain assignment to a key named `__proto__` would set the prototype.
        else Object.defineProperty(whole, key, { value, enumerable: true, writable: true, configurable: true })
      }
    }
    return whole
  }
  const value = await read()
  // Reads to the end, so that the sender sees its stream finish.
  await lines.next().catch(() => undefined)
  return value
}

/** Like `Response.json`. */
export function jsonResponse(
  value: unknown,
  init: { status?: number; headers?: Record<string, string> } = {},
): Response {
  const headers = { 'content-type': 'application/json', ...init.headers }
  return new Response(isLarge(value) ? streamOf(jsonPieces(value)) : stringifyJson(value), { ...init, headers })
}
