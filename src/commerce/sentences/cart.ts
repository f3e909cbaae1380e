import {
  ask,
  draftFor,
  intent,
  isObject,
  type JsonObject,
  numberOf,
  type Offer,
  type OngoingTransaction,
  own,
  type Reading,
  Sentence,
  type Situation,
  wordsOf,
} from '../../seam.ts'
import { applyEdits } from './apply-edits.ts'
import { isSureYes } from './assent.ts'
import { basketOf, cartOf, offersFor, offersOf, selecting, wishesIn } from './basket.ts'
import { offersMeant } from './choice.ts'
import { isGoods } from './delivery.ts'
import { isWondering } from './doubt.ts'
import { type Edit, editsIn } from './edits.ts'
import { restoring } from './next-step.ts'
import { named, stems } from './offers.ts'
import { questionAbout, readBack } from './read-back.ts'
import { isForLater } from './route.ts'
import { hasCommonWord } from './small-talk.ts'
import { NOUNS, PRODUCTS } from './vocabulary.ts'

const MAX_EDITS = 20
const MAX_ITEM_WORDS = 4

/** The parameters of the latest search. */
function searchOf({ state }: OngoingTransaction): JsonObject {
  const { query, quantity = 1 } = isObject(state?.booking) ? state.booking : ({} as JsonObject)
  return isObject(query) ? { ...query, quantity } : {}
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
    name.skipBack(nouns, { from: 0, to: name.length }) < name.length &&
    !hasCommonWord(new Sentence(name.words.slice(0, -1).join(' ')))
  if (names.some((name) => !isKnown(name) && hasCommonWord(name))) return undefined
  const cart = cartOf(target)
  const items = [
    ...cart.map((line) => ({
      name: offersOf([line], target)[0]?.name.replaceAll(',', ' ') ?? '',
      quantity: line.quantity,
    })),
    ...added.map(({ terms, quantity = 1 }) => ({ name: terms.join(' '), quantity })),
  ]
  const { location } = searchOf(target)
  const parameters = {
    [target.domain === 'food' ? 'dish' : 'product']: items.map(({ name }) => name).join(', '),
    items,
    ...(location && { location }),
  }
  const search: Reading = {
    type: 'intent',
    draft: draftFor(target, 'search', parameters),
    next: { cart, edits, search: parameters },
  }
  return names.every(isKnown)
    ? search
    : readBack(`Shall I look for ${names.map(({ text }) => text).join(' and ')} to add to your order?`, search)
}

function edit(edits: Edit[], target: OngoingTransaction, situation: Situation): Reading | undefined {
  const outcome = applyEdits(edits, cartOf(target), target)
  if (!outcome || 'question' in outcome) return outcome?.question
  if ('unknown' in outcome) return searchAgain(edits, target)
  return outcome.lines.length > 0 ? restoring(cartOf(target), selecting(target, outcome.lines, situation)) : EMPTY
}

/** Corrects a quantity before anything is chosen, by searching again. */
function correctSearch({ terms, quantity }: Edit, target: OngoingTransaction): Reading | undefined {
  const [search, wanted] = [searchOf(target), wishesIn(target.state?.wanted)]
  const isMeant = (name: string) => terms.every((term) => stems(name).includes(stems(term)[0] ?? ''))
  const thing = search.dish ?? search.product
  if (!quantity || typeof thing !== 'string') return undefined
  if (wanted.length < 2) return isMeant(thing) ? intent(draftFor(target, 'search', { ...search, quantity })) : undefined
  if (wanted.filter(({ name }) => isMeant(name)).length !== 1)
    return ask(`Of which? Say, for example, "make it ${quantity} ${wanted[0]?.name}".`, ['item'])
  const items = wanted.map((wish) => (isMeant(wish.name) ? { ...wish, quantity } : wish))
  return intent(draftFor(target, 'search', { ...search, items }))
}

/** A whole new cart: several items at once, or one item of several that were wanted. */
function fill(edits: Edit[], target: OngoingTransaction, situation: Situation): Reading | undefined {
  const wanted = wishesIn(target.state?.wanted)
  const [first, ...others] = edits
  if (first?.verb === 'set' && others.length === 0) return correctSearch(first, target)
  const isStore = (terms: string[]) =>
    target.offers.some(({ provider }) => terms.every((term) => wordsOf(provider).includes(term)))
  const usual = others.length === 0 ? Number(searchOf(target).quantity ?? 1) : 1
  const isChoice = edits.every(
    ({ verb, terms, quantity }) =>
      ['take', 'add', 'only'].includes(verb) &&
      quantity !== 0 &&
      !isStore(terms) &&
      offersMeant(terms, target.offers).length > 0,
  )
  if (!isChoice || (others.length === 0 && first?.verb === 'take')) return undefined
  const wishes = edits.map(({ terms, quantity }) => {
    const [offer, ...alike] = offersMeant(terms, target.offers)
    const name = offer && alike.length === 0 ? `${offer.provider} ${offer.name}` : terms.join(' ')
    const earlier = wanted.find((wish) => offersFor(wish, target.offers).includes(offer as Offer))
    return {
      name: named(terms, target.offers, false).length > 0 ? terms.join(' ') : name,
      quantity: quantity ?? earlier?.quantity ?? usual,
    }
  })
  return basketOf(target, wishes, situation, { allowed: target.offers })
}

/** Reads a sentence as changes to the cart in hand, but only if the tables and the items explain every word of it. */
export function readCart(sentence: Sentence, situation: Situation): Reading | undefined {
  const [target] = situation.open
  if (!target || !isGoods(target) || sentence.length > 10 * MAX_EDITS) return undefined
  const cart = cartOf(target)
  // The store refused the last change, so the cart is as it was before that, but has no quote.
  if (situation.guided && target.stage === 'offered' && cart.length > 0 && isSureYes(sentence))
    return selecting(target, cart, situation)
  const edits = editsIn(sentence, target.offers)
  const [first, ...others] = edits
  // In "make it 6:30", the numbers count nothing.
  const isOfNoOffer = ({ terms }: Edit) => !terms.some((term) => /\p{L}{3}/u.test(term))
  if (!first || edits.length > MAX_EDITS || (isForLater(sentence) && edits.every(isOfNoOffer))) return undefined
  const inCart = offersOf(cart, target)
  // "Just the cheapest" names no item to keep.
  if (first.verb === 'only' && named(first.terms, target.offers, false).length === 0) return undefined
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
  const reading = edit(edits, target, situation)
  return reading?.type === 'intent' && isWondering(sentence)
    ? readBack(questionAbout(reading.draft, situation), reading, situation.asked)
    : reading
}

/** The answer to "which one do you mean?". */
export function completeCart(sentence: Sentence, situation: Situation): Reading | undefined {
  const draft = situation.asked?.draft
  const target = situation.open.find(({ transaction }) => transaction === draft?.transaction)
  if (!target || !isObject(draft?.parameters.edit)) return undefined
  if (sentence.words.some((word) => numberOf(word) !== undefined && word !== 'one')) return undefined
  const [offer, ...others] = offersMeant(sentence.words, offersOf(cartOf(target), target))
  if (!offer || others.length > 0) return undefined
  return edit([{ ...(draft.parameters.edit as Edit), terms: wordsOf(offer.name) }], target, situation)
}
