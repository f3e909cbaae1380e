import { stringifyJson } from '../base/json-text.ts'
import type { Client, TypedStoredEvent } from '../client/index.ts'
import { connect, type ServerOptions } from './server.ts'
import { EXIT, hasReader, oneLine, results } from './terminal.ts'
import { RECONNECTS } from './watch.ts'

export interface EventsOptions extends ServerOptions {
  follow?: boolean
  after?: number
}

async function* stored(client: Client, id: string, from = 0): AsyncGenerator<TypedStoredEvent> {
  for (let after = from; ; ) {
    const { items, next_cursor } = await client.runs.history(id, { after })
    yield* items
    if (next_cursor === null || items.length === 0) return
    after = items.at(-1)?.seq ?? after
  }
}

function describe({ seq, at, type, path = '', data }: TypedStoredEvent): string {
  if (!process.stdout.isTTY) return [seq, at, type, path, stringifyJson(data)].join('\t')
  const head = `${String(seq).padStart(4)}  ${at.slice(11, 23)}  ${type.padEnd(17)}  ${path && `${path}  `}`
  return head + oneLine(stringifyJson(data), Math.max(20, (process.stdout.columns || 120) - head.length))
}

export async function events(id: string, options: EventsOptions): Promise<number> {
  const client = connect(options)
  const { after } = options
  // First by itself, so that a server that was never there is not waited for.
  if (options.follow) await client.runs.get(id)
  const source = options.follow ? client.runs.events(id, { after, retries: RECONNECTS }) : stored(client, id, after)
  for await (const event of source) {
    if (!hasReader()) break
    if (event.seq !== undefined) results.line(options.json ? stringifyJson(event) : describe(event))
  }
  return EXIT.ok
}
