import type { Catalog } from '../../catalog/catalog.ts'
import { workflowOf } from '../../catalog/resolve.ts'
import type { ConversationService } from '../../conversation/service.ts'
import type { OpenTransaction } from '../../conversation/transactions.ts'
import type { Remote } from '../../platform/rpc.ts'
import { followedIn } from './followed.ts'
import { offersIn } from './offers.ts'
import {
  type Draft,
  isSameKind,
  type OngoingTransaction,
  type OpenQuestion,
  type Reading,
  type SentenceReader,
  type Situation,
  type Starter,
} from './reading.ts'

/** What one sentence leaves for the next. `stages` are the transactions as they then stood. */
type Notes = { at: number; stages: Record<string, string | null>; asked?: OpenQuestion; previous?: Draft }

const NOTES = 'mapper/notes'
const QUESTION_LIFE_MS = 3_600_000

async function startersOf(catalog: Catalog): Promise<Starter[]> {
  const listings = Object.values((await catalog.names()).workflows)
    .filter(({ intents }) => intents?.length)
    .sort((a, b) => Number(a.bundled ?? false) - Number(b.bundled ?? false))
  const starters = await Promise.all(
    listings.map(async ({ name, version, description = '', intents = [] }) => {
      const { input } = workflowOf(await catalog.definition('workflows', name, version))
      return intents.map(({ domain, operation }) => ({ domain, operation, workflow: name, description, input }))
    }),
  )
  // A tenant's own workflow takes an intent from a bundled one.
  return starters.flat().filter((starter, index, all) => all.findIndex((other) => isSameKind(other, starter)) === index)
}

const openOf = ({ transaction_id, domain, accepts, operations, state }: OpenTransaction): OngoingTransaction => ({
  transaction: transaction_id,
  domain,
  accepts,
  operations,
  stage: typeof state.stage === 'string' ? state.stage : null,
  offers: offersIn(state),
})

/** The situation, and a way to leave a sentence's reading for the next one. */
export async function situationIn(
  conversation: Remote<ConversationService>,
  catalog: Catalog,
  readers: SentenceReader[],
  only: string | undefined,
) {
  const [starters, running, followed, stored] = await Promise.all([
    startersOf(catalog),
    conversation.transactions(only),
    followedIn(conversation, only),
    conversation.getValue(NOTES),
  ])
  const open = [...running.map(openOf), ...followed]
  const notes = stored as Notes | null
  // Structured intents leave no notes, so notes hold only while the transactions show no sign of one.
  const isCurrent = notes && open.every(({ transaction }) => Object.hasOwn(notes.stages, transaction))
  const isUnmoved = isCurrent && open.every(({ transaction, stage }) => notes.stages[transaction] === stage)
  const isRelevant = only === undefined || only === notes?.previous?.transaction
  const previous = isCurrent && isRelevant ? notes.previous : undefined
  const asked = isUnmoved && Date.now() - notes.at < QUESTION_LIFE_MS ? notes.asked : undefined
  const wasLastMentioned = ({ transaction, domain }: OngoingTransaction) =>
    Number(previous?.transaction ? transaction === previous.transaction : domain === previous?.domain)
  const situation: Situation = {
    readers,
    starters,
    open: open.toSorted((a, b) => wasLastMentioned(b) - wasLastMentioned(a)),
    asked,
    previous,
  }

  async function note(reading: Reading): Promise<void> {
    if (reading.type === 'none' || reading.type === 'early') return
    const next: Notes = {
      at: Date.now(),
      stages: Object.fromEntries(open.map(({ transaction, stage }) => [transaction, stage])),
      ...(reading.type === 'intent' ? { previous: reading.draft } : previous && { previous }),
      ...(reading.type === 'question' &&
        reading.draft && { asked: { draft: reading.draft, missing: reading.missing } }),
    }
    await conversation.putValue(NOTES, next)
  }
  return { situation, note }
}
