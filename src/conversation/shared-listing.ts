import { LRUCache } from 'lru-cache'
import type { Remote } from '../platform/rpc.ts'
import type { EventTriggers, ListUpdate, RunListWriter } from './listing.ts'

// The conversations of one isolate share their requests to a tenant's object, which is the one place that every run passes.
// An update goes at once if none has gone lately. Otherwise it waits for the next request, and the first to wait sends that.
// Each conversation keeps its update in its own outbox until it has the answer, so a sender that crashes loses nothing.

type SharedRequest = { sendAt: number; isSent: boolean; updates: ListUpdate[]; answer: Promise<EventTriggers> }

const GAP_MS = 100
const MAX_UPDATES = 500
// A sender that is reset leaves its promise open for ever, so the others give up after this long.
const PATIENCE_MS = 5_000
// The tenant refuses a request that is older. One that came after a conversation had given up, and had then been erased,
// would put its runs back in the list. The rest of `PATIENCE_MS` allows for clocks that differ.
const VALID_MS = 3_000

/** By tenant. */
const latest = new LRUCache<string, SharedRequest>({ max: 100 })

async function answerTo({ answer }: SharedRequest): Promise<EventTriggers> {
  const late = Promise.withResolvers<never>()
  const timer = setTimeout(() => late.reject(new Error('the request that it shared has had no answer')), PATIENCE_MS)
  try {
    return await Promise.race([answer, late.promise])
  } finally {
    clearTimeout(timer)
  }
}

/** The updates must be on disk already: another object may send them, and its output gate waits only for its own writes. */
export function recordTogether(tenant: string, list: Remote<RunListWriter>, own: ListUpdate[]): Promise<EventTriggers> {
  const now = Date.now()
  const last = latest.get(tenant)
  if (last && !last.isSent && now < last.sendAt + GAP_MS && last.updates.length + own.length <= MAX_UPDATES) {
    last.updates.push(...own)
    return answerTo(last)
  }
  const delay = Math.min((last?.sendAt ?? 0) + GAP_MS - now, GAP_MS)
  const answer = (delay > 0 ? scheduler.wait(delay) : Promise.resolve()).then(() => {
    request.isSent = true
    const isShared = request.updates.length > own.length
    return list.record(request.updates.splice(0), undefined, isShared ? request.sendAt + VALID_MS : undefined)
  })
  const request: SharedRequest = { sendAt: now + Math.max(delay, 0), isSent: false, updates: [...own], answer }
  latest.set(tenant, request)
  return answer
}
