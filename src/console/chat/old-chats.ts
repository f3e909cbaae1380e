import type { Conversation, IntentResult } from '../../client/index.ts'
import { api } from '../api.ts'

// The first release kept a booking's history in the browser alone, and did not note whose it was.

export type OldExchange = {
  key: string
  at: string
  said: string
  result?: IntentResult
  failure?: { message: string }
}

const SAME_MOMENT_MS = 60_000

function stored<T>(name: string): T[] {
  try {
    const value: unknown = JSON.parse(localStorage.getItem(`rondo.${name}`) ?? '[]')
    return Array.isArray(value) ? value : []
  } catch {
    return []
  }
}

/** Another tenant may use the same id, so the conversation must have one of the transactions, or have begun with them. */
export function oldExchangesOf({ id, created_at, transactions }: Conversation): OldExchange[] {
  const exchanges = stored<OldExchange>(`chat.${id}`)
  const isOurs =
    exchanges.some(({ result }) => transactions.some(({ id }) => id === result?.transaction_id)) ||
    (Math.abs(Date.parse(exchanges[0]?.at ?? '') - Date.parse(created_at)) < SAME_MOMENT_MS &&
      !exchanges.some(({ result }) => result?.run_id))
  return isOurs ? exchanges : []
}

/** The current tenant's old bookings. */
export async function oldChats(): Promise<{ id: string; title: string }[]> {
  const found = await Promise.all(
    stored<{ id: string }>('chats').map(({ id }) => api.conversations.get(id).catch(() => undefined)),
  )
  return found.flatMap((conversation) => {
    const [first] = conversation ? oldExchangesOf(conversation) : []
    return conversation && first ? { id: conversation.id, title: first.said } : []
  })
}

export const forgetOldChat = (id: string) => localStorage.removeItem(`rondo.chat.${id}`)
