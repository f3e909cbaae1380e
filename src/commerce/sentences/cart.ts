import {
  ask,
  draftFor,
  intent,
  isObject,
  type JsonObject,
  type Offer,
  type OngoingTransaction,
  type OpenQuestion,
  own,
  phrases,
  type Reading,
  Sentence,
  type Situation,
  wordsOf,
} from '../../seam.ts'
import { basketOf, cartOf, customerOf, type Line, linesIn, offersFor, selecting, wishesIn } from './basket.ts'
import { offersMeant } from './choice.ts'
import { isGoods } from './delivery.ts'
import { type Edit, editsIn } from './edits.ts'
import { named, which } from './offers.ts'
import { readBack } from './read-back.ts'
import { hasCommonWord } from './small-talk.ts'
import { NOUNS, PRODUCTS } from './vocabulary.ts'

const MAX_EDITS = 20
const MAX_ITEM_WORDS = 4

const offersOf = (lines: Line[], { offers }: OngoingTransaction) =>
  offers.filter(({ id }) => lines.some(({ offer_id }) => offer_id === id))
const listOf = (offers: Offer[]) => offers.map(({ name }) => name).join(' or ')

/** The cart after the edits; or the edit whose item the store's offers lack; or a question. Undefined if it is no edit. */
type Outcome = { lines: Line[] } | { unknown: Edit } | { question: Reading } | undefined

function apply(edits: Edit[], cart: Line[], target: OngoingTransaction): Outcome {
  const store = offersOf(cart, target)[0]?.provider
  const inStore = target.offers.filter(({ provider }) => provider === store)
  let lines = cart
  let removed = 1
  const put = (offer_id: string, quantity: number) => {
    const all = lines.some((line) => line.offer_id === offer_id) ? lines : [...lines, { offer_id, quantity }]
    lines = all
      .map((line) => (line.offer_id === offer_id ? { offer_id, quantity } : line))
      .filter((line) => line.quantity > 0)
  }
  const kept = new Set<string>()
  // Removals come first, since a swap takes over their quantity. Additions come last, since they may need a question.
  const rank = ({ verb }: Edit) => (verb === 'remove' ? 0 : verb === 'add' || verb === 'swap' ? 2 : 1)
  const ordered = edits.toSorted((a, b) => rank(a) - rank(b))
  for (const edit of ordered) {
    const { verb, terms, quantity } = edit
    if (terms.length === 0 && (verb === 'take' || edits.length > 1)) return undefined
    const inCart = named(terms, offersOf(lines, target), true)
    const isNew = verb !== 'remove' && (inCart.length === 0 || verb === 'swap')
    // A position such as "the second" counts among all the offers, as they were listed.
    const listed = () =>
      named(terms, inStore, true).length > 0
        ? named(terms, inStore, true)
        : offersMeant(terms, target.offers).filter((offer) => inStore.includes(offer))
    const [offer, ...others] = isNew ? listed() : inCart
    const count = quantity ?? (verb === 'swap' ? removed : 1)
    if (!offer) return verb === 'add' || verb === 'swap' ? { unknown: edit } : undefined
    if (others.length > 0 && isNew && edit === ordered.at(-1))
      return { question: which(target, [offer, ...others], { quantity: count, keep: lines }) }
    if (others.length > 0) {
      const draft = edits.length === 1 ? draftFor(target, 'select', { edit }) : undefined
      return { question: ask(`Which one do you mean: ${listOf([offer, ...others])}?`, ['item'], draft) }
    }
    const before = lines.find(({ offer_id }) => offer_id === offer.id)?.quantity ?? 0
    if (verb === 'remove') removed = quantity ?? before
    // "Make it a biryani" puts that in place of the cart's only line.
    if (verb === 'set' && isNew && lines.length === 1) lines = []
    if (verb === 'only' && (quantity === undefined || isNew)) kept.add(offer.id)
    if (verb === 'remove') put(offer.id, before - removed)
    else if (verb === 'add' || verb === 'swap') put(offer.id, before + count)
    else put(offer.id, quantity ?? (before || 1))
  }
  return { lines: kept.size > 0 ? lines.filter(({ offer_id }) => kept.has(offer_id)) : lines }
}

const EMPTY = ask(
  'That would leave nothing to order. You can add something first, or say "cancel the order". What would you like to do?',
  ['intent'],
)

/** Searches for the cart's items together with new ones. `readNext` then puts the cart back, with the edits made. */
function searchAgain(edits: Edit[], target: OngoingTransaction): Reading | undefined {
  const added = edits.filter(({ verb, terms }) => (verb === 'add' || verb === 'swap') && terms.length > 0)
  const names = added.map(({ terms }) => new Sentence(terms.join(' ')))
  if (names.some((name) => name.length > MAX_ITEM_WORDS)) return undefined
  const nouns = [...(own(NOUNS, target.domain) ?? []), ...(target.domain === 'retail' ? PRODUCTS : [])]
  const isKnown = (name: Sentence) =>
    name.skipBack(nouns, { from: 0, to: name.length }) < name.length && !name.has(phrases('to, my, on, in, for, list'))
  if (names.some((name) => !isKnown(name) && hasCommonWord(name))) return undefined
  const cart = cartOf(target)
  const items = [
    ...cart.map((line) => ({
      name: offersOf([line], target)[0]?.name.replaceAll(',', ' ') ?? '',
      quantity: line.quantity,
    })),
    ...added.map(({ terms, quantity = 1 }) => ({ name: terms.join(' '), quantity })),
  ]
  const { booking } = target.state ?? {}
  const location = isObject(booking) && isObject(booking.query) ? booking.query.location : undefined
  const parameters = {
    [target.domain === 'food' ? 'dish' : 'product']: items.map(({ name }) => name).join(', '),
    items,
    ...(location && { location }),
  }
  const search: Reading = { type: 'intent', draft: draftFor(target, 'search', parameters), next: { cart, edits } }
  return names.every(isKnown)
    ? search
    : readBack(`Shall I look for ${names.map(({ text }) => text).join(' and ')} to add to your order?`, search)
}

function edit(edits: Edit[], target: OngoingTransaction, situation: Situation): Reading | undefined {
  const outcome = apply(edits, cartOf(target), target)
  if (!outcome || 'question' in outcome) return outcome?.question
  if ('unknown' in outcome) return searchAgain(edits, target)
  return outcome.lines.length > 0 ? selecting(target, outcome.lines, situation) : EMPTY
}

/** Before anything is in the cart: several items at once, one item of several that were wanted, or another quantity. */
function fill(edits: Edit[], target: OngoingTransaction, situation: Situation): Reading | undefined {
  const wanted = wishesIn(target.state?.wanted)
  const [first, ...others] = edits
  if (first?.verb === 'set' && first.quantity && others.length === 0) {
    const { previous } = situation
    const meant = wanted.filter(
      ({ name }) => named(first.terms, [{ id: '', name, provider: '', price: null, currency: '' }], false).length > 0,
    )
    if (
      previous?.operation === 'search' &&
      previous.domain === target.domain &&
      (meant.length === 1 || wanted.length + first.terms.length === 0)
    ) {
      const items = wanted.map((wish) => (wish === meant[0] ? { ...wish, quantity: first.quantity ?? 1 } : wish))
      const change: JsonObject = {
        ...(items.length < 2 && { quantity: first.quantity }),
        ...(items.length > 0 && { items }),
      }
      return intent(draftFor(target, 'search', { ...previous.parameters, ...change }))
    }
  }
  const isChoice = edits.every(
    ({ verb, terms, quantity }) =>
      ['take', 'add', 'only'].includes(verb) && quantity !== 0 && offersMeant(terms, target.offers).length > 0,
  )
  if (!isChoice || (others.length === 0 && first?.verb === 'take')) return undefined
  const wishes = edits.map(({ terms, quantity }) => {
    const [offer, ...alike] = offersMeant(terms, target.offers)
    const name = offer && alike.length === 0 ? `${offer.provider} ${offer.name}` : terms.join(' ')
    const earlier = wanted.find((wish) => offersFor(wish, target.offers).includes(offer as Offer))
    return {
      name: named(terms, target.offers, false).length > 0 ? terms.join(' ') : name,
      quantity: quantity ?? earlier?.quantity ?? 1,
    }
  })
  return basketOf(target, wishes, situation, { allowed: target.offers })
}

/** Reads a sentence as changes to the cart in hand, but only if the tables and the items explain every word of it. */
export function readCart(sentence: Sentence, situation: Situation): Reading | undefined {
  const [target] = situation.open
  if (!target || !isGoods(target) || sentence.length > 10 * MAX_EDITS) return undefined
  const edits = editsIn(sentence, target.offers)
  const [first, ...others] = edits
  if (!first || edits.length > MAX_EDITS) return undefined
  const inCart = offersOf(cartOf(target), target)
  const isOfCart = ({ terms }: Edit) => terms.length > 0 && named(terms, inCart, true).length > 0
  const isCancel = sentence.words.includes('cancel')
  // With one line in the cart, "cancel the pizza" cancels the order.
  if (isCancel && (inCart.length < 2 || !edits.some(isOfCart))) return undefined
  if (!target.accepts.includes('select')) {
    const question = 'Part of a placed order cannot be cancelled. To cancel all of it, say "cancel the order".'
    return isCancel && target.stage === 'placed' ? ask(question, ['confirmation']) : undefined
  }
  if (inCart.length === 0) return fill(edits, target, situation)
  if (edits.every(({ verb }) => verb === 'take')) {
    const isCorrection = edits.every((one) => one.quantity !== undefined && isOfCart(one))
    if (!isCorrection) return others.length > 0 ? fill(edits, target, situation) : undefined
  }
  return edit(edits, target, situation)
}

/** The answer to "which one do you mean?". */
export function completeCart(sentence: Sentence, { draft }: OpenQuestion, situation: Situation): Reading | undefined {
  const target = situation.open.find(({ transaction }) => transaction === draft.transaction)
  if (!target || !isObject(draft.parameters.edit)) return undefined
  const [offer, ...others] = offersMeant(sentence.words, offersOf(cartOf(target), target))
  if (!offer || others.length > 0) return undefined
  return edit([{ ...(draft.parameters.edit as Edit), terms: wordsOf(offer.name) }], target, situation)
}

/** The steps after a change: the cart again after a new search, a new quote, and a question that had to wait. */
export function readNext(next: JsonObject, target: OngoingTransaction, situation: Situation): Reading | undefined {
  if (!next.edits) {
    const question = (next.question ?? undefined) as Reading | undefined
    if (!next.requote || target.stage !== 'selected') return question
    return {
      type: 'intent',
      draft: draftFor(target, 'init', customerOf(target)),
      ...(question && { next: { question } }),
    }
  }
  const cart = linesIn(next.cart)
  const inCart = offersOf(cart, target)
  if (target.stage !== 'offered') return undefined
  if (inCart.length < cart.length)
    return ask('The store no longer offers all that was in your order. What would you like instead?', ['offer_id'])
  const outcome = apply(next.edits as Edit[], cart, target)
  if (outcome && 'lines' in outcome) return selecting(target, outcome.lines, situation)
  const item = outcome && 'unknown' in outcome ? outcome.unknown.terms.join(' ') : 'such item'
  const lacking = `${inCart[0]?.provider} has no ${item}, and an order comes from one store. Yours is as it was. What would you like to do?`
  return selecting(
    target,
    cart,
    situation,
    outcome && 'question' in outcome ? outcome.question : ask(lacking, ['intent']),
  )
}
