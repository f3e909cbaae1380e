import { setTimeout as sleep } from 'node:timers/promises'
import type { RequestOptions, Untyped } from '../../test/support/client.ts'
import type { Rondo } from '../../test/support/server.ts'

export type Caller = ReturnType<typeof createCaller>

export const isEnding = ({ type }: Untyped): boolean => /^run\.(completed|failed|cancelled)$/.test(type)

/** A client that repeats whatever a crash cuts off, as the API asks of its callers. */
export function createCaller(rondo: Rondo) {
  let up: Promise<unknown> = Promise.resolve()
  let isClosed = false

  async function persist<T>(attempt: () => Promise<T | undefined>): Promise<T | undefined> {
    while (!isClosed) {
      await up
      const result = await attempt().catch(() => undefined)
      if (result !== undefined) return result
      await sleep(50)
    }
    return undefined
  }

  function request(method: string, path: string, options?: RequestOptions) {
    return persist(async () => {
      const answer = await rondo.request(method, path, options)
      return answer.status < 500 ? answer : undefined
    })
  }

  const post = (path: string, body: object, key: string) =>
    request('POST', path, { body, headers: { 'idempotency-key': key } })

  /** Adds a run's events to `seen` as they are streamed, until `isComplete`. */
  function follow(id: string, seen: Untyped[], isComplete: () => boolean) {
    return persist(async () => {
      const headers = { 'last-event-id': String(seen.at(-1)?.seq ?? 0) }
      for await (const { data } of (await rondo.stream(`/v1/runs/${id}/events`, { headers })).events)
        if (data.type !== 'node.delta') seen.push(data)
      return isComplete() || undefined
    })
  }

  function crash() {
    up = rondo.restart()
    return up
  }

  function close() {
    isClosed = true
  }

  return { request, post, follow, crash, close }
}
