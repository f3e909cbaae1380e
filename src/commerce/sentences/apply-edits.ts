import { ask, draftFor, type Offer, type OngoingTransaction, type Reading } from '../../seam.ts'
import { type Line, offersOf } from './basket.ts'
import { offersMeant } from './choice.ts'
import type { Edit } from './edits.ts'
import { named, which } from './offers.ts'

const listOf = (offers: Offer[]) => offers.map(({ name }) => name).join(' or ')

/** The cart after the edits; or the edit whose item the store's offers lack; or a question. Undefined if it is no edit. */
type Outcome = { lines: Line[] } | { unknown: Edit } | { question: Reading } | undefined

export function applyEdits(edits: Edit[], cart: Line[], target: OngoingTransaction): Outcome {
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
