import { useQuery } from '@tanstack/react-query'
import { type Message, RondoError, type RunListing } from '../../client/index.ts'
import { api } from '../api.ts'

export type History = { messages: Message[]; runs: RunListing[] }

const REFRESH_MS = 5_000

export const historyKey = (conversation: string) => ['chat', conversation]

async function readHistory(id: string): Promise<History> {
  try {
    // Runs are read before messages, so that no message of a run that shows as ended is missing.
    const { runs } = await api.conversations.get(id)
    const messages: Message[] = []
    for (;;) {
      const page = await api.conversations.messages(id, { after: messages.at(-1)?.seq })
      messages.push(...page.items)
      if (page.next_cursor === null) return { messages, runs }
    }
  } catch (thrown) {
    if (thrown instanceof RondoError && thrown.status === 404) return { messages: [], runs: [] }
    throw thrown
  }
}

export const useHistory = (id: string) =>
  useQuery({ queryKey: historyKey(id), queryFn: () => readHistory(id), refetchInterval: REFRESH_MS })
