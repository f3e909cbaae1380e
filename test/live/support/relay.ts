import { once } from 'node:events'
import { type Call, type Handler, startService } from '../../support/service.ts'

export const PATHS = { chat: '/v1/chat/completions', responses: '/v1/responses', anthropic: '/v1/messages' }

/** A request, with the server's status and as much of its answer as was passed on. */
export type Exchange = { call: Call; status: number; answer: string }

/** Stands between Rondo and a real server, so that a test can read what passed. It alters neither side's body. */
export async function startRelay(origin: string) {
  const exchanges: Exchange[] = []
  let nextLimit = Number.POSITIVE_INFINITY

  const relay: Handler = async (call, res) => {
    const limit = nextLimit
    nextLimit = Number.POSITIVE_INFINITY
    const closed = once(res, 'close')
    const connection = new AbortController()
    closed.then(() => connection.abort())
    const headers = { 'content-type': 'application/json' }
    const response = await fetch(origin + call.path, {
      method: 'POST',
      headers,
      body: call.raw,
      signal: connection.signal,
    })
    const exchange = { call, status: response.status, answer: '' }
    exchanges.push(exchange)
    res.writeHead(response.status, { 'content-type': response.headers.get('content-type') ?? '' })
    let passed = 0
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      for (const event of text.split(/(?<=\n\n)/)) {
        if (passed++ === limit) return void (await closed)
        exchange.answer += event
        res.write(event)
      }
    }
    res.end()
  }

  const paths = [...Object.values(PATHS), '/v1/embeddings']
  const { url, stop } = await startService(Object.fromEntries(paths.map((path) => [path, relay])))
  return {
    url,
    stop,
    exchanges,
    /** Passes on only so many events of the next answer, so that it is unfinished however fast the machine is. */
    stallNextAfter(events: number) {
      nextLimit = events
    },
  }
}
