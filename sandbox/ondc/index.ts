import type { Json, JsonObject } from '../../src/base/json.ts'
import { at, defined } from '../../src/commerce/beckn/lenient.ts'
import { core } from '../core.ts'
import type { Mode } from '../mode.ts'
import { matching } from '../registry.ts'
import { Declined } from '../shop.ts'
import { RIDE_RULES } from './ride-rules.ts'
import { RIDE_STAGES, rideNews, rideReply } from './rides.ts'
import { objectionTo } from './rules.ts'
import { STORE_RULES } from './store-rules.ts'
import { STORE_STAGES, storeNews, storeReply } from './stores.ts'

/** ONDC: rides in TRV10 2.0.1, and goods and food in retail 1.2.5 with cash on delivery. */
export const ondc: Mode = {
  domains: { mobility: 'ONDC:TRV10', retail: 'ONDC:RET10', food: 'ONDC:RET11' },
  stages: { mobility: RIDE_STAGES, retail: STORE_STAGES, food: STORE_STAGES },
  objection: ({ domain }, asked, books) =>
    objectionTo(asked, domain === 'mobility' ? RIDE_RULES : STORE_RULES, books.earlier),
  reply(seller, asked, books) {
    if (asked.action === 'update') throw new Declined('50002', `${seller.name} cannot change a placed order`)
    if (asked.action === 'rating' || asked.action === 'support') return core.reply(seller, asked, books)
    return (seller.domain === 'mobility' ? rideReply : storeReply)(seller, asked, books)
  },
  news: (seller, order) => (seller.domain === 'mobility' ? rideNews : storeNews)(seller, order),
}

const FILTERS = ['subscriber_id', 'ukId', 'domain', 'type', 'country', 'city']
const STANDING = {
  country: 'IND',
  city: 'std:080',
  valid_from: '2024-01-01T00:00:00.000Z',
  valid_until: '2124-01-01T00:00:00.000Z',
}

/** The registry's `/v2.0/lookup`. Returns a string to refuse. */
export function lookUp(records: JsonObject[], filter: Json | undefined): JsonObject[] | string {
  if (FILTERS.filter((name) => at(filter, name)).length < 2) return `a look-up needs two of ${FILTERS.join(', ')}`
  const renamed = records.map(({ key_id, url, ...rest }) =>
    defined({ ...rest, ...STANDING, ukId: key_id, subscriber_url: url }),
  )
  return matching(renamed, filter)
}
