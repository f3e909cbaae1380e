import {
  ask,
  type Draft,
  draftFor,
  intent,
  isObject,
  type Json,
  type JsonObject,
  type Offer,
  type OngoingTransaction,
  type Reading,
  type Situation,
  wordsOf,
} from '../../seam.ts'
import { named, stems, which } from './offers.ts'

export type Line = { offer_id: string; quantity: number }

/** Something that the buyer asked for, in the buyer's words. */
export type Wish = { name: string; quantity: number }

const MAX_QUANTITY = 1_000

const mapsIn = (list: Json | undefined) => (Array.isArray(list) ? list.filter(isObject) : [])

export const linesIn = (list: Json | undefined): Line[] =>
  mapsIn(list).map(({ offer_id, quantity }) => ({ offer_id: String(offer_id), quantity: Number(quantity ?? 1) }))

export const wishesIn = (list: Json | undefined): Wish[] =>
  mapsIn(list).map(({ name, quantity }) => ({ name: String(name), quantity: Number(quantity ?? 1) }))

export const cartOf = ({ state }: OngoingTransaction): Line[] => linesIn(state?.cart)

export const offersOf = (lines: Line[], { offers }: OngoingTransaction) =>
  offers.filter(({ id }) => lines.some(({ offer_id }) => offer_id === id))

/** What a choice must provide for: the cart's lines if it has any, in the buyer's own words where those are known. */
export function wishesOf(target: OngoingTransaction): Wish[] {
  const [wanted, cart] = [wishesIn(target.state?.wanted), cartOf(target)]
  if (cart.length === 0) return wanted
  const inCart = offersOf(cart, target)
  return cart.flatMap((line) =>
    offersOf([line], target).map((offer) => {
      const wish = wanted.find(
        (one) => offersFor(one, inCart).every((other) => other === offer) && offersFor(one, [offer]).length > 0,
      )
      return { name: wish?.name ?? offer.name, quantity: line.quantity }
    }),
  )
}

/** The buyer's details, if they were given before. */
export function customerOf({ state }: OngoingTransaction): JsonObject {
  const customer = state?.customer
  return Object.fromEntries(Object.entries(isObject(customer) ? customer : {}).filter(([, value]) => value !== null))
}

/** A `select`. For a guided buyer whose details are known, a new quote follows, and then `question` if there is one. */
export function requoted(draft: Draft, target: OngoingTransaction, { guided }: Situation, question?: Reading): Reading {
  const requote = Boolean(guided && customerOf(target).name)
  return requote || question ? { type: 'intent', draft, next: { requote, question: question ?? null } } : intent(draft)
}

/** Makes these lines the whole cart. */
export function selecting(
  target: OngoingTransaction,
  lines: Line[],
  situation: Situation,
  question?: Reading,
): Reading {
  const items = [...Map.groupBy(lines, ({ offer_id }) => offer_id)].map(([offer_id, same]) => ({
    offer_id,
    quantity: same.reduce((sum, { quantity }) => sum + quantity, 0),
  }))
  if (items.some(({ quantity }) => quantity > MAX_QUANTITY))
    return ask(`An order can have at most ${MAX_QUANTITY} of one item. What would you like to do?`, ['quantity'])
  const [only, ...others] = items
  return requoted(
    draftFor(target, 'select', only && others.length === 0 ? only : { items }),
    target,
    situation,
    question,
  )
}

/** The offers that have all of a wish's words, or failing that its last: a "large latte" may be listed as "Latte". */
export function offersFor({ name }: Wish, offers: Offer[]): Offer[] {
  const fitting = named(wordsOf(name), offers, false)
  return fitting.length > 0 ? fitting : offers.filter((offer) => stems(offer.name).includes(stems(name).at(-1) ?? ''))
}

export function noStoreHas(wishes: Wish[], offers: Offer[]): Reading {
  const where = wishes.map((wish) => {
    const stores = [...new Set(offersFor(wish, offers).map(({ provider }) => provider))].slice(0, 3)
    return stores.length > 0 ? `${wish.name} can come from ${stores.join(' or ')}` : `I found no ${wish.name}`
  })
  const found = wishes.find((wish) => offersFor(wish, offers).length > 0)
  const next = found ? `You can say "only the ${found.name}", or search again.` : 'You can search again.'
  const all = wishes.length === 2 ? 'both' : 'all of those'
  return ask(`No one store has ${all}: ${where.join('; ')}. ${next} What would you like?`, ['offer_id'])
}

/** What the buyer said of the basket: it must hold one of `allowed`, and `order` is 1 for the cheapest. */
type Preference = { allowed: Offer[]; order?: 1 | -1; quantity?: number }

/** Chooses an offer for each wish, all from one store. */
export function basketOf(
  target: OngoingTransaction,
  wishes: Wish[],
  situation: Situation,
  { allowed, order, quantity }: Preference,
): Reading {
  const byPrice = (a: Offer, b: Offer) => (order ?? 1) * ((a.price ?? 0) - (b.price ?? 0))
  const fitting = wishes.map((wish) => offersFor(wish, target.offers).toSorted(byPrice))
  const [other] = allowed
  if (other && !fitting.flat().some((offer) => allowed.includes(offer)))
    return ask(`Do you want that as well, or in place of the rest? Say "add ${other.name}" or "only ${other.name}".`, [
      'item',
    ])
  const baskets = [...new Set(allowed.map(({ provider }) => provider))].flatMap((store) => {
    const choices = wishes.map((wish, index) => {
      const inStore = fitting[index]?.filter(({ provider }) => provider === store) ?? []
      const preferred = inStore.filter((offer) => allowed.includes(offer))
      const isNamed = preferred.length > 0 && allowed.length === 1
      const exact = named(wordsOf(wish.name), preferred.length > 0 ? preferred : inStore, true)
      const options = exact.length > 0 ? exact : preferred.length > 0 ? preferred : inStore
      return { options, quantity: (isNamed && quantity) || wish.quantity }
    })
    const total = choices.reduce((sum, { options, quantity }) => sum + (options[0]?.price ?? 0) * quantity, 0)
    return choices.every(({ options }) => options.length > 0) ? [{ choices, total }] : []
  })
  const [best] = baskets.toSorted((a, b) => (order ?? 1) * (a.total - b.total))
  if (!best) {
    const isAnywhere =
      allowed.length < target.offers.length &&
      target.offers.some(({ provider }) =>
        fitting.every((offers) => offers.some((offer) => offer.provider === provider)),
      )
    if (!isAnywhere) return noStoreHas(wishes, target.offers)
    const question = `${allowed[0]?.provider} does not have all of that. You can say "the cheapest" for a store that does, or "only the ${allowed[0]?.name}". What would you like?`
    return ask(question, ['offer_id'])
  }
  const open =
    baskets.length > 1
      ? baskets.flatMap(({ choices }) => choices[0]?.options ?? [])
      : best.choices.find(({ options }) => options.length > 1)?.options
  if (!order && open) {
    // Wishes that are settled are kept by their offers' names, so that each answer leaves fewer open.
    const wanted = wishes.map((wish, index) => {
      const { options = [], quantity = 1 } = best.choices[index] ?? {}
      return { name: (baskets.length === 1 && options.length === 1 && options[0]?.name) || wish.name, quantity }
    })
    return which(target, open, { wanted })
  }
  const lines = best.choices.map(({ options, quantity }) => ({ offer_id: options[0]?.id ?? '', quantity }))
  return selecting(target, lines, situation)
}
