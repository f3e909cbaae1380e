import { AGREEING, afterLeadIn, isConditional, POLITE, PREAMBLE } from './mood.ts'
import { nounsByDomain, transactionsMeant } from './naming.ts'
import { ask, draftFor, intent, type OngoingTransaction, type Reading, type Situation } from './reading.ts'
import { phrases, Sentence } from './sentence.ts'

// Confirming and cancelling cost money. So a sentence must fit a small grammar from its first word to its last: a list
// of ways to hedge could never be complete.

type Commitment = 'confirm' | 'cancel'

export const isCommitment = (operation: string): boolean => operation === 'confirm' || operation === 'cancel'

const CONFIRM = phrases('confirm, i confirm')
const PLACE = phrases('place, i place')
const TAKE_IT = phrases('book it, order it, buy it')
const CANCEL = phrases('cancel, call off')
const DETERMINERS = phrases('the, my, our, this, that, it')
const ORDER = phrases('order, booking, reservation')
// A guided user talks freely, and a reservation is then as likely to be a table or a room.
const GUIDED_ORDER = phrases('order, booking')
const CLOSING = [...POLITE, ...AGREEING, ...phrases('and')]
const BECAUSE = phrases('because of, because, since, as, reason, due to')
const EXPLAINING = phrases('i, im, ive, we, my, the, it, its, plans, changed, too, wrong, ordered, booked')
const RETRACTING = phrases(
  'cancel, keep, want it, i want, mean, meant, instead, no wait, or not, think, guess, actually',
)
const ABOUT_CANCEL = phrases('cancel, cancels, cancelling, canceling, cancellation, call off')
const ABOUT_CONFIRM = [
  ...CONFIRM,
  ...TAKE_IT,
  ...phrases('confirming, confirmed, place the order, place my order, pay'),
]

/** A question mark, quotation marks or a symbol can each turn the words around. */
const isPlain = (text: string) => !/[^\p{L}\p{M}\p{N}\s,.!;:'’–—-]/u.test(text)

/** Where "it", "my order" or "the cab booking" ends. */
function afterObject(sentence: Sentence, index: number, situation: Situation): number {
  const nouns = nounsByDomain(situation).flatMap(([, nouns]) => nouns)
  return sentence.skip(
    [...(situation.guided ? GUIDED_ORDER : ORDER), ...nouns],
    sentence.at(DETERMINERS, index) ?? index,
  )
}

function isConfirm(sentence: Sentence, situation: Situation): boolean {
  const start = sentence.skip(PREAMBLE)
  const placed = sentence.has(ORDER) ? sentence.at(PLACE, start) : undefined
  const verb = sentence.at(CONFIRM, start) ?? placed
  const end = verb === undefined ? sentence.at(TAKE_IT, start) : afterObject(sentence, verb, situation)
  return end !== undefined && sentence.skip(CLOSING, end) === sentence.length && isPlain(sentence.text)
}

/** The parameters of an outright cancel. */
function cancelOf(sentence: Sentence, situation: Situation): { reason?: string } | undefined {
  const verb = sentence.at(CANCEL, sentence.skip(PREAMBLE))
  if (verb === undefined || !isPlain(sentence.text)) return undefined
  const end = sentence.skip(POLITE, afterObject(sentence, verb, situation))
  if (end === sentence.length) return {}
  const isAside = sentence.gapBefore(end).trim() !== '' && sentence.at(EXPLAINING, end) !== undefined
  const from = sentence.at(BECAUSE, end) ?? (isAside ? end : undefined)
  if (from === undefined || sentence.at(phrases('as soon, as long'), end)) return undefined
  const reason = new Sentence(sentence.slice(from))
  return reason.length === 0 || isConditional(reason) || reason.has(RETRACTING) ? undefined : { reason: reason.text }
}

export const isReady = (operation: Commitment, transaction: OngoingTransaction, { readers }: Situation) =>
  transaction.accepts.includes(operation) &&
  readers.every((reader) => reader.mayCommit?.(operation, transaction) ?? true)

function commit(
  operation: Commitment,
  reason: { reason?: string },
  sentence: Sentence,
  situation: Situation,
): Reading | undefined {
  const { named, open } = transactionsMeant(sentence, situation)
  const knowing = open.filter(({ operations }) => operations.includes(operation))
  const ready = knowing.filter((transaction) => isReady(operation, transaction, situation))
  // Unless the sentence names one, only the current transaction is meant, so a repeat cannot reach a second order.
  const target = (named ? ready[0] : undefined) ?? knowing[0]
  if (!target) return undefined
  const { previous } = situation
  const hasEnded =
    previous?.transaction && !situation.open.some(({ transaction }) => transaction === previous.transaction)
  if (ready.includes(target) && (ready.length > 1 || (hasEnded && !named))) {
    const ways = [...new Set(ready.map(({ domain }) => `"${operation} the ${domain} order"`))]
    const ids = ready.map(({ transaction }) => transaction).join(', ')
    const byId = situation.guided ? `Open the one that you mean, of: ${ids}` : `Send its transaction_id, one of: ${ids}`
    const how = ways.length < ready.length ? byId : `Say ${ways.join(' or ')}`
    return ask(`Which order do you mean? ${how}.`, ['transaction_id'])
  }
  const draft = draftFor(target, operation, reason)
  if (ready.includes(target)) return intent(draft)
  // Not passed on, since a workflow that queues early intents would apply it to a quote that nobody has seen.
  return { type: 'early', draft, expected: target.accepts.filter((name) => name !== operation) }
}

/** An outright confirm or cancel. */
export function readCommitment(sentence: Sentence, situation: Situation): Reading | undefined {
  if (isConfirm(sentence, situation)) {
    const message = 'there is no quoted order to confirm. Send the conversation_id or transaction_id that has one'
    return commit('confirm', {}, sentence, situation) ?? { type: 'none', message }
  }
  const parameters = cancelOf(sentence, situation)
  return parameters && commit('cancel', parameters, sentence, situation)
}

/** Asks back when a sentence mentions cancelling but is not an outright cancel. */
export function clarifyCancel(sentence: Sentence, { open }: Situation): Reading | undefined {
  if (!sentence.has(ABOUT_CANCEL) || !open.some(({ operations }) => operations.includes('cancel'))) return undefined
  return ask('Nothing has been cancelled. If you do want to cancel, say "cancel the order".', ['confirmation'])
}

/** Asks back when a sentence mentions confirming but is not an outright confirm, or is a bare "ok" to a quote. */
export function clarifyConfirm(sentence: Sentence, situation: Situation): Reading | undefined {
  const isAssent = sentence.length > 0 && afterLeadIn(sentence) === sentence.length
  if (!isAssent && !sentence.has(ABOUT_CONFIRM)) return undefined
  if (situation.open.some((transaction) => isReady('confirm', transaction, situation)))
    return ask('Nothing has been ordered yet. To place the order, say "confirm".', ['confirmation'])
  return undefined
}
