import { LRUCache } from 'lru-cache'
import type { Remote } from '../platform/rpc.ts'
import type { ConversationUpdate, EventTriggers, ListUpdate, RunListWriter } from './listing.ts'

// The conversations of one isolate share their requests to a tenant's object, which is the one place that every run passes.
// An update goes at once if none has gone lately. Otherwise it waits for the next request, and the first to wait sends that.
// Each conversation keeps its update in its own outbox until it has the answer, so a sender that crashes loses nothing.

type Request = {
  sendAt: number
  isSent: boolean
  updates: ListUpdate[]
  conversations: ConversationUpdate[]
  answer: Promise<EventTriggers>
}

/** Together with `LIST_INTERVAL_MS`, well within the time that an erasure allows for the list (`tenant/user-erasure.ts`). */
const GAP_MS = 100
const MAX_UPDATES = 500
// A sender that is reset leaves its promise open for ever.
const PATIENCE_MS = 5_000

/** By tenant. */
const latest = new LRUCache<string, Request>({ max: 100 })

async function answerTo({ answer }: Request): Promise<EventTriggers> {
  const late = Promise.withResolvers<never>()
  const timer = setTimeout(() => late.reject(new Error('the request that it shared has had no answer')), PATIENCE_MS)
  try {
    return await Promise.race([answer, late.promise])
  } finally {
    clearTimeout(timer)
  }
}

/** The updates must be on disk already: another object may send them, and its output gate waits only for its own writes. */
export function recordTogether(
  tenant: string,
  list: Remote<RunListWriter>,
  updates: ListUpdate[],
  conversations: ConversationUpdate[],
): Promise<EventTriggers> {
  const now = Date.now()
  const last = latest.get(tenant)
  if (last && !last.isSent && now < last.sendAt + GAP_MS && last.updates.length + updates.length <= MAX_UPDATES) {
    last.updates.push(...updates)
    last.conversations.push(...conversations)
    return answerTo(last)
  }
  const delay = Math.min((last?.sendAt ?? 0) + GAP_MS - now, GAP_MS)
  const answer = (delay > 0 ? scheduler.wait(delay) : Promise.resolve()).then(() => {
    request.isSent = true
    return list.record(updates.splice(0), ...conversations.splice(0))
  })
  const request: Request = { sendAt: now + Math.max(delay, 0), isSent: false, updates, conversations, answer }
  latest.set(tenant, request)
  return answer
}
