import { Failure } from '../../seam.ts'
import type { Domain, Line, Offer } from '../beckn/model.ts'
import { matcherFor } from '../beckn/offers.ts'

const MAX_QUANTITY = 1000

export type Choice = { offer_id: string; quantity?: number }

/** How many the search asked for: of each thing by its name, or else of anything. */
export type Wishes = { wanted: { name: string; quantity?: number }[]; quantity: number }

/** The longest name that matches counts, so that "masala dosa" is not taken for "dosa". */
const wishedFor = ({ name }: Offer, { wanted, quantity }: Wishes) =>
  wanted.filter((wish) => matcherFor({ product: wish.name })(name)).sort((a, b) => b.name.length - a.name.length)[0]
    ?.quantity ?? quantity

const invalid = (message: string) => new Failure('invalid_input', message)

/** The lines of a cart. An offer that is chosen twice has one line, with the quantities added. */
export function cartOf(domain: Domain, choices: Choice[], offers: Offer[], wishes: Wishes): [Line, ...Line[]] {
  const lines = new Map<string, Line>()
  for (const choice of choices) {
    const offer = offers.find(({ id }) => id === choice.offer_id)
    if (!offer) throw new Failure('unknown_offer', 'offer_id must be the id of one of the offers of the latest search')
    const quantity = (choice.quantity ?? wishedFor(offer, wishes)) + (lines.get(offer.id)?.quantity ?? 0)
    if (quantity > MAX_QUANTITY) throw invalid(`the quantity of "${offer.name}" is over ${MAX_QUANTITY}`)
    lines.set(offer.id, { offer, quantity })
  }
  const [first, ...rest] = lines.values()
  if (!first) throw invalid('items needs at least one offer')
  if (domain === 'mobility' && rest.length > 0) throw invalid('items may have only one offer for a ride')
  const { seller, ref, name, provider } = first.offer
  const stranger = rest.find(({ offer }) => offer.seller !== seller || offer.ref.provider_id !== ref.provider_id)?.offer
  if (stranger) {
    throw invalid(
      `items must all be from one store, but "${name}" is from ${provider} and "${stranger.name}" from ${stranger.provider}`,
    )
  }
  return [first, ...rest]
}
