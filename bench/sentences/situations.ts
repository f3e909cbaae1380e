// A situation is a stage of an order, and what was said last at that stage.

export const DOMAINS = { ride: 'mobility', food: 'food', retail: 'retail' }

const [NAME, PHONE, ADDRESS] = ['My name is Asha Rao', 'my phone number is 9876543210', 'deliver to 12 MG Road']
const MOMENTS: Record<string, { stage: string; said?: string }> = {
  offered: { stage: 'offered' },
  selected: { stage: 'selected' },
  name: { stage: 'selected', said: `${PHONE}, ${ADDRESS}` },
  phone: { stage: 'selected', said: `${NAME}, ${ADDRESS}` },
  address: { stage: 'selected', said: `${NAME}, ${PHONE}` },
  quoted: { stage: 'quoted' },
  total: { stage: 'quoted', said: 'yes' },
  placed: { stage: 'placed' },
}

/** A ride has no address to ask for. */
export const WITH_ORDER = Object.keys(DOMAINS)
  .flatMap((kind) => Object.keys(MOMENTS).map((moment) => `${kind}_${moment}`))
  .filter((situation) => situation !== 'ride_address')

export function setUpOf(situation: string): { kind?: string; stage?: string; said?: string } {
  if (situation === 'none') return {}
  if (situation === 'asked_where_to') return { said: 'Book me a cab from MG Road' }
  if (!WITH_ORDER.includes(situation)) throw new Error(`"${situation}" is not a situation`)
  const [kind, moment] = situation.split('_')
  return { kind, ...MOMENTS[moment] }
}
