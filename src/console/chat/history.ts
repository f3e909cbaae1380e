import { queryOptions, useQuery } from '@tanstack/react-query'
import { type Conversation, type Message, RondoError, type RunListing } from '../../client/index.ts'
import { api } from '../api.ts'
import { type OldExchange, oldExchangesOf } from './old-chats.ts'

export type History = Pick<Conversation, 'runs' | 'transactions'> & { messages: Message[]; old: OldExchange[] }

const REFRESH_MS = 3_000

export const isNotFound = (thrown: unknown) => thrown instanceof RondoError && thrown.status === 404

async function readHistory(id: string): Promise<History> {
  try {
    // Runs are read before messages, so that no message of a run that shows as ended is missing.
    const conversation = await api.conversations.get(id)
    const messages: Message[] = []
    for (;;) {
      const page = await api.conversations.messages(id, { after: messages.at(-1)?.seq })
      messages.push(...page.items)
      if (page.next_cursor === null) break
    }
    const { runs, transactions } = conversation
    return { messages, runs: runs.toReversed(), transactions, old: oldExchangesOf(conversation) }
  } catch (thrown) {
    if (isNotFound(thrown)) return { messages: [], runs: [], transactions: [], old: [] }
    throw thrown
  }
}

/** The key of all that changes in a conversation: its history and its bookings. */
export const chatKey = (conversation: string) => ['chat', conversation]

/** A conversation's messages and runs, each oldest first. */
export const historyQuery = (id: string) =>
  queryOptions({ queryKey: [...chatKey(id), 'history'], queryFn: () => readHistory(id), refetchInterval: REFRESH_MS })

/** The whole of a turn's run, as it was when it had this status. */
export const useTurnRun = ({ id, created_at, ended_at }: RunListing, enabled: boolean) =>
  useQuery({
    queryKey: ['turn', id, created_at, ended_at],
    queryFn: () => api.runs.get(id),
    enabled,
    staleTime: Infinity,
  })
