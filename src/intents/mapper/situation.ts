import type { Catalog } from '../../catalog/catalog.ts'
import { ifReadable, workflowOf } from '../../catalog/resolve.ts'
import type { ConversationService } from '../../conversation/service.ts'
import type { OpenTransaction } from '../../conversation/transactions.ts'
import type { Remote } from '../../platform/rpc.ts'
import { followedIn } from './followed.ts'
import { offersIn } from './offers.ts'
import type { ArrivedQuery } from './query.ts'
import {
  type Draft,
  isSameKind,
  type OngoingTransaction,
  type OpenQuestion,
  type Proposal,
  type Reading,
  type SentenceReader,
  type Situation,
  type Starter,
} from './reading.ts'

/** What one sentence leaves for the next. `stages` are the transactions as they then stood. */
type Notes = {
  at: number
  stages: Record<string, string | null>
  asked?: OpenQuestion
  previous?: Draft
  proposal?: Proposal
  /** The question, if it wants a yes, and who was asked. */
  yesTo?: { question: string; user?: string }
}

const NOTES = 'mapper/notes'
const QUESTION_LIFE_MS = 3_600_000

async function startersOf(catalog: Catalog): Promise<Starter[]> {
  const listings = Object.values((await catalog.names()).workflows)
    .filter(({ intents }) => intents?.length)
    .sort((a, b) => Number(a.bundled ?? false) - Number(b.bundled ?? false))
  const starters = await Promise.all(
    listings.map(async ({ name, version, description = '', intents = [] }) => {
      const { input } = ifReadable(workflowOf, await catalog.definition('workflows', name, version)) ?? {}
      return intents.map(({ domain, operation }) => ({ domain, operation, workflow: name, description, input }))
    }),
  )
  // If several workflows start on the same intent, keep the first. The tenant's own are sorted before the bundled ones.
  return starters.flat().filter((starter, index, all) => all.findIndex((other) => isSameKind(other, starter)) === index)
}

/**
 * By convention, a signal named `on_…` is a callback from another system, such as `on_payment`. An end user's sentence
 * must never stand in for one, so the mapper is not told of them.
 */
const withoutCallbacks = (names: string[]) => names.filter((name) => !name.startsWith('on_'))

const openOf = ({
  transaction_id,
  domain,
  accepts,
  operations,
  state,
  revision,
  lastAnswer,
}: OpenTransaction): OngoingTransaction => ({
  transaction: transaction_id,
  domain,
  accepts: withoutCallbacks(accepts),
  operations: withoutCallbacks(operations),
  stage: typeof state.stage === 'string' ? state.stage : null,
  offers: offersIn(state),
  state,
  revision,
  lastAnswer,
})

/** The unfinished transactions, or only the one named. */
export async function openIn(conversation: Remote<ConversationService>, only?: string): Promise<OngoingTransaction[]> {
  const [ofRuns, ofCustomOrchestrator] = await Promise.all([
    conversation.transactions(only),
    followedIn(conversation, only),
  ])
  return [...ofRuns.map(openOf), ...ofCustomOrchestrator]
}

/**
 * A yes counts only from the user who was asked, while the question is the last thing said. It must also have arrived
 * after the question was put, which the second yes of a double click has not.
 */
function mayAnswer({ context, at, pauseMs }: ArrivedQuery, notes: Notes, open: OngoingTransaction[]): boolean {
  const { yesTo, proposal } = notes
  if (!yesTo) return true
  const { lastAnswer = yesTo.question } = open[0] ?? {}
  return yesTo.user === context.user_id && lastAnswer === yesTo.question && at >= notes.at + (proposal ? pauseMs : 0)
}

/**
 * What the mapper knows of a conversation, and a function that saves a sentence's reading for the next sentence. If
 * the request names a transaction, the conversation's other transactions are left out.
 */
export async function situationIn(
  conversation: Remote<ConversationService>,
  catalog: Catalog,
  readers: SentenceReader[],
  request: ArrivedQuery,
) {
  const { transaction_id: namedTransaction, user_id: user } = request.context
  const [starters, open, stored] = await Promise.all([
    startersOf(catalog),
    openIn(conversation, namedTransaction),
    conversation.getValue(NOTES),
  ])
  const notes = stored as Notes | null
  // Only sentences update the notes, so a structured intent may have outdated them. A transaction that the notes lack
  // outdates all of them. A transaction that has moved to another stage outdates the question that was asked.
  const hasNoNewTransaction = notes && open.every(({ transaction }) => Object.hasOwn(notes.stages, transaction))
  const hasSameStages =
    hasNoNewTransaction && open.every(({ transaction, stage }) => notes.stages[transaction] === stage)
  const isRelevant = namedTransaction === undefined || namedTransaction === notes?.previous?.transaction
  const previous = hasNoNewTransaction && isRelevant ? notes.previous : undefined
  const isOpen = hasSameStages && Date.now() - notes.at < QUESTION_LIFE_MS && mayAnswer(request, notes, open)
  const { asked, proposal } = isOpen ? notes : ({} as Partial<Notes>)
  const wasLastMentioned = ({ transaction, domain }: OngoingTransaction) =>
    Number(previous?.transaction ? transaction === previous.transaction : domain === previous?.domain)
  const situation: Situation = {
    readers,
    starters,
    open: open.toSorted((a, b) => wasLastMentioned(b) - wasLastMentioned(a)),
    asked,
    previous,
    proposal,
  }

  async function note(reading: Reading): Promise<void> {
    if (reading.type === 'none' || reading.type === 'early') return
    const next: Notes = {
      at: Date.now(),
      stages: Object.fromEntries(open.map(({ transaction, stage }) => [transaction, stage])),
      ...(reading.type === 'intent' ? { previous: reading.draft } : previous && { previous }),
      ...(reading.type === 'question' &&
        reading.draft && { asked: { draft: reading.draft, missing: reading.missing, question: reading.question } }),
      ...(reading.type === 'question' && reading.proposal && { proposal: reading.proposal }),
      ...(reading.type === 'question' &&
        reading.missing.includes('confirmation') && {
          yesTo: { question: reading.question, ...(user !== undefined && { user }) },
        }),
    }
    await conversation.putValue(NOTES, next)
  }

  async function withdrawProposal(): Promise<void> {
    if (!notes?.proposal) return
    const { proposal: _, ...rest } = notes
    await conversation.putValue(NOTES, rest, notes)
  }
  return { situation, note, withdrawProposal }
}
