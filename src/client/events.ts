import { createParser } from 'eventsource-parser'
import type { TypedEvent, TypedReasoningEvent } from './event-types.ts'
import { type ClientOptions, pause, readJson, send } from './transport.ts'

type AnyEvent = TypedEvent | TypedReasoningEvent

export interface FollowOptions<Reasoning extends boolean = false> {
  /** Whether to yield `node.reasoning` events too. Without this, `node.delta` is the only type that has no `seq`. */
  reasoning?: Reasoning
  /** The `seq` of the last event that is already known. */
  after?: number
  signal?: AbortSignal
  /** How often in a row to try to reconnect. There is no limit by default. */
  retries?: number
}

// A connection is taken for lost after three of the server's heartbeats have failed to come.
const SILENCE_MS = 45_000
const ENDINGS: AnyEvent['type'][] = ['run.completed', 'run.failed', 'run.cancelled']

/** Yields the events of one connection. Returns false if reading failed, and true if the stream just ended. */
async function* read(client: ClientOptions, response: Response): AsyncGenerator<AnyEvent, boolean> {
  const events: AnyEvent[] = []
  const parser = createParser({ onEvent: ({ data }) => events.push(readJson(client, data)) })
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader()
  const drop = () => reader?.cancel().catch(() => undefined)
  try {
    for (;;) {
      const timer = setTimeout(drop, SILENCE_MS)
      const chunk = await reader?.read().catch(() => undefined)
      clearTimeout(timer)
      if (!chunk || chunk.done) return chunk !== undefined
      parser.feed(chunk.value)
      yield* events.splice(0)
    }
  } finally {
    await drop()
  }
}

/** Every stored event of a run once and in order, with partial output between, across any number of lost connections. */
export async function* follow<Reasoning extends boolean>(
  client: ClientOptions,
  path: string,
  options: FollowOptions<Reasoning>,
): AsyncGenerator<Reasoning extends true ? AnyEvent : TypedEvent, void> {
  const { signal, retries = Number.POSITIVE_INFINITY } = options
  let { after = 0 } = options
  for (let drops = 0; ; drops++) {
    const headers = { accept: 'text/event-stream' }
    const events = read(
      client,
      await send(client, 'GET', `${path}/events`, { query: { after }, headers, signal, retries }),
    )
    let hasEnded = false
    let next = await events.next()
    try {
      for (; !next.done; next = await events.next()) {
        signal?.throwIfAborted()
        after = next.value.seq ?? after
        hasEnded = ENDINGS.includes(next.value.type)
        drops = 0
        if (options.reasoning || next.value.type !== 'node.reasoning') yield next.value as TypedEvent
      }
    } finally {
      await events.return(false)
    }
    signal?.throwIfAborted()
    if (next.value && (hasEnded || (await hasReadAllEvents(client, path, after, { signal, retries })))) return
    await pause(drops, signal)
  }
}

/**
 * Whether the run has ended and has no events after `after`. A stream can close without a final event either because a
 * proxy cut it, or because that event had been received before.
 */
async function hasReadAllEvents(
  client: ClientOptions,
  path: string,
  after: number,
  options: FollowOptions,
): Promise<boolean> {
  const { ended_at } = (await (await send(client, 'GET', path, { ...options, query: { omit: 'state' } })).json()) as {
    ended_at: string | null
  }
  if (ended_at === null) return false
  const rest = await send(client, 'GET', `${path}/events`, { ...options, query: { after, limit: 1 } })
  return ((await rest.json()) as { items: unknown[] }).items.length === 0
}
